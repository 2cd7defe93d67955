#include "tools/transfer/address.h"

#include "codec/base/buffer.h"

#include <ctype.h>
#include <stdlib.h>

struct builder {
    struct arena *arena;
    struct address *address;
    struct buffer *attributes;
    struct slice user, password; /* data is NULL if there is none */
};

/* A URL's parameter, with that value if one is given, becomes this attribute; "Name=" takes the parameter's value, and
 * "" is for those that only tune Java's driver. Any other is refused, so that no demand for TLS can go unheard. */
static const struct {
    enum dialect_kind dialect;
    const char *name, *value, *attribute;
} parameters[] = {
    {DIALECT_POSTGRESQL, "ssl", "true", "SSLmode=verify-full"},
    {DIALECT_POSTGRESQL, "ssl", "false", ""},
    {DIALECT_POSTGRESQL, "sslmode", NULL, "SSLmode="},
    {DIALECT_POSTGRESQL, "ApplicationName", NULL, ""},
    {DIALECT_MYSQL, "useSSL", "true", "FORCETLS=1;SSLVERIFY=1"},
    {DIALECT_MYSQL, "useSSL", "false", ""},
    {DIALECT_MYSQL, "useUnicode", NULL, ""},
    {DIALECT_MYSQL, "characterEncoding", NULL, ""},
    {DIALECT_MYSQL, "autoReconnect", NULL, ""},
    {DIALECT_MYSQL, "allowPublicKeyRetrieval", NULL, ""},
    {DIALECT_MYSQL, "serverTimezone", NULL, ""},
    {DIALECT_MYSQL, "tinyInt1isBit", "false", ""},
    {DIALECT_MYSQL, "useCursorFetch", NULL, ""},
    {DIALECT_MYSQL, "dontTrackOpenResources", NULL, ""},
    {DIALECT_MYSQL, "defaultFetchSize", NULL, ""},
    {DIALECT_SQL_SERVER, "databaseName", NULL, "Database="},
    {DIALECT_SQL_SERVER, "database", NULL, "Database="},
    {DIALECT_SQL_SERVER, "encrypt", "true", "Encrypt=yes;Encryption=require"},
    {DIALECT_SQL_SERVER, "encrypt", "false", "Encrypt=no"},
    {DIALECT_SQL_SERVER, "trustServerCertificate", "true", "TrustServerCertificate=yes"},
    {DIALECT_SQL_SERVER, "trustServerCertificate", "false", ""},
};

static bool take_prefix(struct slice *text, const char *prefix) {
    size_t size = strlen(prefix);
    bool found = text->size >= size && slice_is_word((struct slice){text->data, size}, prefix);
    *text = slice_skip(*text, found ? size : 0);
    return found;
}

/* `key` ends in "=". Braces keep a value from being read as more attributes. */
static void add_attribute(struct builder *builder, const char *key, struct slice value) {
    bool plain = true;
    for (size_t i = 0; i < value.size; i++)
        plain &= isalnum((unsigned char)value.data[i]) || strchr("._-/:,", value.data[i]);
    buffer_printf(builder->attributes, "%s%s", key, plain ? "" : "{");
    for (size_t i = 0; i < value.size; i++)
        buffer_append(builder->attributes, value.data[i] == '}' ? SLICE("}}") : (struct slice){&value.data[i], 1});
    buffer_printf(builder->attributes, "%s;", plain ? "" : "}");
}

static void add_secret(struct builder *builder, struct slice secret) {
    if (secret.size)
        LIST_PUSH(builder->arena, &builder->address->secrets, arena_string(builder->arena, secret));
}

static struct slice percent_decode(struct arena *arena, struct slice text) {
    char *decoded = arena_bytes(arena, text.size), *to = decoded;
    for (const char *at = text.data, *end = at + text.size; at < end; at++) {
        bool escaped = *at == '%' && end - at > 2 && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        *to++ = escaped ? (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at;
        at += escaped ? 2 : 0;
    }
    return slice_between(decoded, to);
}

static int add_parameter(struct builder *builder, struct slice name, struct slice value, struct error *err) {
    enum dialect_kind dialect = builder->address->dialect->kind;
    if (slice_is_word(name, "user") || slice_is_word(name, "username") || slice_is_word(name, "password")) {
        *(slice_is_word(name, "password") ? &builder->password : &builder->user) = value;
        return 0;
    }
    if (dialect == DIALECT_MYSQL && slice_is_word(name, "zeroDateTimeBehavior") &&
        (slice_is_word(value, "convertToNull") || slice_is_word(value, "CONVERT_TO_NULL"))) {
        builder->address->zero_dates_are_null = true;
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(parameters); i++) {
        const char *attribute = parameters[i].attribute;
        if (parameters[i].dialect != dialect || !slice_is_word(name, parameters[i].name) ||
            (parameters[i].value && !slice_is_word(value, parameters[i].value)))
            continue;
        if (slice_ends_with(slice_of(attribute), SLICE("=")))
            add_attribute(builder, attribute, value);
        else if (*attribute)
            buffer_printf(builder->attributes, "%s;", attribute);
        return 0;
    }
    if (builder->password.data) /* what looks like a parameter may be the rest of it */
        name = SLICE("after the password");
    return fail(err, EINVAL, "the URL's parameter %.*s is not supported; an ODBC connection string can set any option",
                SLICE_ARGS(name));
}

static int add_parameters(struct builder *builder, struct slice list, char separator, struct error *err) {
    for (struct slice value, name; slice_next_piece(&list, separator, &value);) {
        if (value.size == 0 || !slice_next_piece(&value, '=', &name))
            continue;
        value = !value.data ? SLICE("true") : separator == '&' ? percent_decode(builder->arena, value) : value;
        TRY(add_parameter(builder, name, value, err));
    }
    return 0;
}

/* Takes the port off "host:port" or "[::1]:port". */
static struct slice take_port(struct slice *host) {
    const char *colon = memrchr(host->data, ':', host->size), *end = host->data + host->size;
    struct slice port = {0};
    if (colon && end[-1] != ']') {
        port = slice_between(colon + 1, end);
        *host = slice_between(host->data, colon);
    }
    if (host->size > 1 && host->data[0] == '[')
        *host = (struct slice){host->data + 1, host->size - 2};
    return port;
}

/* //host:port/database?name=value&name=value */
static int parse_server_url(struct builder *builder, struct slice url, struct error *err) {
    struct slice path, host = SLICE("");
    slice_next_piece(&url, '?', &path);
    if (memchr(path.data, '@', path.size))
        return fail(err, EINVAL, "give the user and the password with --username and --password-file, not before an @");
    if (take_prefix(&path, "//"))
        slice_next_piece(&path, '/', &host);
    struct slice port = take_port(&host);
    add_attribute(builder, "Server=", host.size ? host : SLICE("localhost"));
    if (port.size)
        add_attribute(builder, "Port=", port);
    if (path.size)
        add_attribute(builder, "Database=", percent_decode(builder->arena, path));
    return add_parameters(builder, url, '&', err);
}

/* The driver knows no braces. */
static int parse_sqlite_url(struct builder *builder, struct slice path, struct error *err) {
    if (path.size == 0 || memchr(path.data, ';', path.size))
        return fail(err, EINVAL, "jdbc:sqlite: must be followed by a file's path, with no \";\" in it");
    buffer_printf(builder->attributes, "Database=%.*s;", SLICE_ARGS(path));
    return 0;
}

/* [user/password]@host:port:SID, or after the @ whatever Oracle's own client takes, such as //host:port/service. */
static int parse_oracle_url(struct builder *builder, struct slice url, struct error *err) {
    const char *at = memrchr(url.data, '@', url.size);
    if (!at)
        return fail(err, EINVAL, "an Oracle URL is jdbc:oracle:thin:@//HOST:PORT/SERVICE or @HOST:PORT:SID");
    if (at > url.data) {
        builder->password = slice_between(url.data, at);
        slice_next_piece(&builder->password, '/', &builder->user);
    }
    struct slice target = slice_between(at + 1, url.data + url.size), host = target;
    struct slice sid = take_port(&host), port = take_port(&host);
    if (port.size && !memchr(target.data, '/', target.size))
        target = slice_of(arena_printf(builder->arena,
                                       "(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=%.*s)(PORT=%.*s))"
                                       "(CONNECT_DATA=(SID=%.*s)))",
                                       SLICE_ARGS(host), SLICE_ARGS(port), SLICE_ARGS(sid)));
    add_attribute(builder, "DBQ=", target);
    return 0;
}

/* //host:port;name=value;name=value */
static int parse_sql_server_url(struct builder *builder, struct slice url, struct error *err) {
    struct slice host = url;
    slice_next_piece(&url, ';', &host);
    struct slice port = take_port(&host);
    add_attribute(
        builder, "Server=",
        slice_of(arena_printf(builder->arena, "%.*s%s%.*s", SLICE_ARGS(host), port.size ? "," : "", SLICE_ARGS(port))));
    return add_parameters(builder, url, ';', err);
}

static int parse_url(struct builder *builder, struct slice url, struct error *err) {
    static const struct {
        const char *prefix;
        enum dialect_kind dialect;
        int (*parse)(struct builder *builder, struct slice rest, struct error *err);
    } schemes[] = {
        {"postgresql:", DIALECT_POSTGRESQL, parse_server_url},
        {"mysql:", DIALECT_MYSQL, parse_server_url},
        {"mariadb:", DIALECT_MYSQL, parse_server_url},
        {"sqlite:", DIALECT_SQLITE, parse_sqlite_url},
        {"oracle:thin:", DIALECT_ORACLE, parse_oracle_url},
        {"sqlserver://", DIALECT_SQL_SERVER, parse_sql_server_url},
    };
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (take_prefix(&url, schemes[i].prefix)) {
            builder->address->dialect = dialect_of(schemes[i].dialect);
            return schemes[i].parse(builder, url, err);
        }
    }
    return fail(err, EINVAL,
                "a jdbc: URL must be for postgresql, mysql, mariadb, sqlite, oracle:thin or sqlserver; for any other "
                "database, give an ODBC connection string");
}

static int copy_odbc_string(struct builder *builder, const char *text, struct error *err) {
    if (!strchr(text, '=') || memmem(text, strcspn(text, "="), "://", 3))
        return fail(err, EINVAL, "--connect takes a jdbc: URL, or an ODBC connection string such as DSN=sales");
    buffer_printf(builder->attributes, "%s%s", text, text[strlen(text) - 1] == ';' ? "" : ";");
    for (const char *equals; (equals = strchr(text, '='));) {
        struct slice key = slice_trim(slice_between(text, equals));
        const char *start = equals + 1 + (equals[1] == '{'), *end = strchrnul(start, equals[1] == '{' ? '}' : ';');
        while (end[0] == '}' && end[1] == '}')
            end = strchrnul(end + 2, '}');
        if (slice_is_word(key, "PWD") || slice_is_word(key, "Password"))
            add_secret(builder, slice_between(start, end));
        text = end + strspn(end, "};");
    }
    return 0;
}

int address_parse(struct arena *arena, const struct transfer_options *options, struct address *address,
                  struct error *err) {
    *address = (struct address){0};
    struct builder builder = {arena, address, buffer_in(arena)};
    struct slice url = slice_of(options->connect);
    TRY(take_prefix(&url, "jdbc:") ? parse_url(&builder, url, err) : copy_odbc_string(&builder, options->connect, err));
    struct slice user = options->username ? slice_of(options->username) : builder.user;
    struct slice password = options->password ? slice_of(options->password) : builder.password;
    if (user.data)
        add_attribute(&builder, "UID=", user);
    if (password.data)
        add_attribute(&builder, "PWD=", password);
    add_secret(&builder, password);
    address->attributes = arena_string(arena, buffer_slice(builder.attributes));
    return 0;
}
