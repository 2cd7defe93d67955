/* Statements as they were written. Each kind uses the members that its comment names, and most use `table`. */
#pragma once

#include "query/parse/ast.h"

/* One `key = value` of a PARTITION clause. */
struct ast_partition_key {
    struct ast_name name;
    const char *comparison; /* "=", "<" and so on; NULL, as is the value, for a dynamic key */
    struct ast_expr *value;
};

struct ast_partition {
    LIST_OF(struct ast_partition_key);
    int64_t offset;
    const char *location; /* in ADD PARTITION */
};

/* STORED AS `format`, STORED AS INPUTFORMAT `format` OUTPUTFORMAT `output_format`, or STORED BY `handler`. */
struct ast_storage {
    int64_t offset;
    const char *format, *output_format, *handler;
    struct properties serde_properties;
};

struct ast_buckets {
    int64_t offset;
    struct ast_name_list columns;
    struct ast_sort_list sorted_by;
    uint64_t count;
};

enum ast_insert_kind { AST_INSERT_INTO, AST_INSERT_OVERWRITE, AST_INSERT_DIRECTORY };

struct ast_insert {
    enum ast_insert_kind kind;
    int64_t offset;
    struct ast_table_name table;
    struct ast_partition partition;
    bool if_not_exists;
    struct ast_name_list columns;
    const char *directory;
    bool local;
    struct ast_row_format *row_format;
    struct ast_storage *storage;
    struct ast_query *query; /* with the FROM and WITH that the statement began with */
};

enum ast_statement_kind {
    AST_QUERY,  /* query */
    AST_INSERT, /* inserts */
    AST_LOAD,   /* text (the path), local, overwrite, partition */
    AST_TRUNCATE,

    AST_SET,           /* text */
    AST_SET_TIME_ZONE, /* text */
    AST_RESET,         /* text */
    AST_SOURCE,        /* text */
    AST_SHELL,         /* text */
    AST_ADD_FILE,      /* text */
    AST_DROP_FILE,     /* text */
    AST_LIST_FILES,
    AST_ADD_JAR, /* text */
    AST_NOTHING, /* a statement that has nothing to act on here, such as RELOAD FUNCTIONS */
    AST_QUIT,
    AST_USE, /* name */

    AST_CREATE_DATABASE, /* name, lenient, comment, location, properties */
    AST_ALTER_DATABASE,  /* name, location, properties */
    AST_DROP_DATABASE,   /* name, lenient, cascade */
    AST_CREATE_TABLE,    /* lenient, external, temporary, columns, keys, the clauses, and `other` (LIKE) or query */
    AST_DROP_TABLE,      /* lenient, purge */
    AST_UNDROP_TABLE,
    AST_CREATE_VIEW,  /* lenient, overwrite, columns, comment, properties, query */
    AST_ALTER_VIEW,   /* query */
    AST_DROP_VIEW,    /* lenient */
    AST_CREATE_MACRO, /* name, columns, expr */
    AST_DROP_MACRO,   /* name, lenient */

    /* ALTER TABLE, which may name a partition. */
    AST_RENAME_TABLE,           /* other */
    AST_SET_PROPERTIES,         /* properties */
    AST_UNSET_PROPERTIES,       /* properties, lenient */
    AST_SET_SERDE,              /* row_format, whose class may be NULL */
    AST_UNSET_SERDE_PROPERTIES, /* properties */
    AST_SET_FILE_FORMAT,        /* storage, row_format */
    AST_SET_LOCATION,           /* location */
    AST_SET_BUCKETS,            /* buckets, or NULL */
    AST_ADD_COLUMNS,            /* columns, cascade */
    AST_REPLACE_COLUMNS,        /* columns, cascade */
    AST_CHANGE_COLUMN,          /* name, columns, first, after, cascade */
    AST_CHANGE_KEY,             /* columns */
    AST_ADD_PARTITIONS,         /* partitions, lenient */
    AST_DROP_PARTITIONS,        /* partitions, lenient, purge */
    AST_RENAME_PARTITION,       /* partitions */
    AST_EXCHANGE_PARTITION,     /* other */
    AST_REPAIR,                 /* add_missing, drop_missing */
    AST_TOUCH,                  /* also the changes to what is not kept, such as SKEWED BY */
    AST_CONCATENATE,
    AST_ROLLBACK, /* expr */
    AST_ANALYZE,  /* columns */

    AST_SHOW_DATABASES,    /* text (a pattern, here and below) */
    AST_SHOW_TABLES,       /* name (a database, here and below), text, detail */
    AST_SHOW_VIEWS,        /* name, text */
    AST_SHOW_TABLE_STATUS, /* name, text, partition */
    AST_SHOW_COLUMNS,      /* text, sorted */
    AST_SHOW_PARTITIONS,   /* partition, expr, ordering */
    AST_SHOW_PROPERTIES,   /* text (a property) */
    AST_SHOW_FUNCTIONS,    /* text */
    AST_SHOW_SETTING,      /* text */
    AST_SHOW_HISTORY,      /* with or without a table */
    AST_SHOW_CREATE_TABLE,
    AST_SHOW_CREATE_DATABASE, /* name */
    AST_SHOW_CREATE_WAREHOUSE,
    AST_DESCRIBE_DATABASE, /* name, detail */
    AST_DESCRIBE_TABLE,    /* partition, columns (a column, then its fields), detail */
    AST_DESCRIBE_FUNCTION, /* name, detail */
    AST_STATEMENT_KIND_COUNT
};

enum ast_detail { AST_BRIEF, AST_EXTENDED, AST_FORMATTED };

struct ast_statement {
    enum ast_statement_kind kind;
    bool explain;
    enum ast_detail detail;
    struct ast_table_name table, other;
    struct ast_name name, after;
    struct ast_partition partition;
    struct {
        LIST_OF(struct ast_partition);
    } partitions;
    const char *text, *comment, *location;
    bool lenient; /* IF EXISTS or IF NOT EXISTS */
    bool external, temporary, local, overwrite, purge, cascade, first, sorted, add_missing, drop_missing;
    struct ast_column_list columns, keys;
    struct ast_row_format *row_format;
    struct ast_storage *storage;
    struct ast_buckets *buckets;
    struct properties properties;
    struct ast_expr *expr;
    struct ast_ordering ordering;
    struct ast_query *query;
    struct {
        LIST_OF(struct ast_insert);
    } inserts;
};
