/* Finds the command that the arguments name, and runs it. */
#include "codec/base/limits.h"
#include "tools/command.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static const struct command *const commands[] = {
    &mount_command,  &unmount_command, &sql_command,    &cat_command,         &import_command,
    &export_command, &sqoop_command,   &adopt_command,  &fsck_command,        &backup_command,
    &serve_command,  &user_command,    &worker_command, &file_worker_command, &spark_task_command};

int fail_bad_option(struct error *err, char **argv, int returned) {
    char letter[] = {'-', (char)optopt, '\0'};
    const char *option = returned == '?' && optopt > ' ' && optopt <= '~' ? letter : argv[optind - 1];
    return fail(err, EINVAL, "option %s %s; see \"hivefs %s --help\"", option,
                returned == ':' ? "needs a value" : "is not supported", argv[0]);
}

static void print_usage(FILE *out) {
    fputs("Usage: hivefs COMMAND [ARGUMENTS]\n\nA Hive warehouse that you mount.\n\nCommands:\n", out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (commands[i]->summary)
            fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n\"hivefs COMMAND --help\" describes one; \"hivefs --version\" prints the version.\n\n"
          "Example:\n  hivefs mount ~/warehouse ~/wh && cat ~/wh/.help\n",
          out);
}

static bool asks_for_help(const char *argument) {
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static int run(const struct command *command, int argc, char **argv) {
    if (argc > 1 && (asks_for_help(argv[1]) || strcmp(argv[argc - 1], "--help") == 0)) {
        fputs(command->help, stdout);
        return EXIT_SUCCESS;
    }
    struct error err = {0};
    descriptor_table_grow();
    if (command->run(argc, argv, &err) == 0)
        return EXIT_SUCCESS;
    if (err.message[0])
        fprintf(stderr, "hivefs %s: %s\n", command->name, err.message);
    return EXIT_FAILURE;
}

static int run_as_hive(int argc, char **argv) {
    static char name[] = "sql";
    int skipped = argc > 2 && strcmp(argv[1], "--service") == 0 && strcmp(argv[2], "cli") == 0 ? 2 : 0;
    argv[skipped] = name; /* for errors, which say whose help to read */
    return run(&sql_command, argc - skipped, argv + skipped);
}

int main(int argc, char **argv) {
    if (argc && strcmp(basename(argv[0]), sqoop_command.name) == 0)
        return run(&sqoop_command, argc, argv);
    if (argc && strcmp(basename(argv[0]), "hive") == 0 && !(argc > 1 && strcmp(argv[1], "--version") == 0))
        return run_as_hive(argc, argv);
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (asks_for_help(argv[1]) || strcmp(argv[1], "help") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("hivefs " HIVEFS_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i]->name) == 0)
            return run(commands[i], argc - 1, argv + 1);
    fprintf(stderr, "hivefs: there is no command \"%s\"; see \"hivefs --help\"\n", argv[1]);
    return EXIT_USAGE;
}
