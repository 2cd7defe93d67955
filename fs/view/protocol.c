#include "fs/view/protocol.h"

#include <sys/socket.h>
#include <unistd.h>

struct request_header {
    uint32_t request, size;
};

static int send_whole(int socket, const void *bytes, size_t size, struct error *err) {
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL));
        if (count < 0)
            return fail_errno(err, "could not write to the script's socket");
        done += (size_t)count;
    }
    return 0;
}

static int receive_whole(int socket, void *bytes, size_t size, struct error *err) {
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(read(socket, (char *)bytes + done, size - done));
        if (count == 0 || (count < 0 && errno == ECONNRESET))
            return fail(err, EPIPE, "the script's socket was closed");
        if (count < 0)
            return fail_errno(err, "could not read the script's socket");
        done += (size_t)count;
    }
    return 0;
}

int worker_send_request(int socket, enum worker_request request, struct slice text, struct error *err) {
    struct request_header header = {request, (uint32_t)text.size};
    TRY(send_whole(socket, &header, sizeof header, err));
    return send_whole(socket, text.data, text.size, err);
}

int worker_receive_request(int socket, enum worker_request *request, struct buffer *text, struct error *err) {
    struct request_header header;
    text->size = 0;
    *request = WORKER_HANGUP;
    int code = receive_whole(socket, &header, sizeof header, err);
    if (code)
        return code == EPIPE ? 0 : code;
    TRY(buffer_try_reserve(text, header.size, err));
    TRY(receive_whole(socket, text->data, header.size, err));
    text->size = header.size;
    *request = header.request;
    return 0;
}

int worker_send_reply(int socket, const struct worker_reply *reply, struct error *err) {
    return send_whole(socket, reply, sizeof *reply, err);
}

int worker_receive_reply(int socket, struct worker_reply *reply, struct error *err) {
    return receive_whole(socket, reply, sizeof *reply, err);
}
