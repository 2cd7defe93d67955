/* HiveQL. A terminal in capitals is a keyword, which the lexer learns from here; the others are spelled in lexer.c. */

%name hiveql
%token_prefix TOKEN_
%token_type {struct token}
%extra_argument {struct parser *p}
%start_symbol input
%stack_size 5000
%stack_overflow { parser_fail_too_deep(p, p->end); }
%syntax_error { p->stuck = true; }

%include {
#include "query/parse/build.h"

#define S (p->statement)
#define NEW(T) ARENA_NEW(p->arena, struct T)
#define PUSH(list, ...) LIST_PUSH(p->arena, &(list), __VA_ARGS__)
#define START(list, ...) do { memset(&(list), 0, sizeof(list)); PUSH(list, __VA_ARGS__); } while (0)
#define NAME(token) build_name(p, token)
#define TEXT(token) build_text(p, token)
#define SET_PROPERTY(properties, name, token) properties_set(p->arena, &(properties), name, token_string(p->arena, token))
#define ONCE(member, token, value) do { \
        if (member) parser_fail(p, EINVAL, (token).offset, "%.*s is given twice", SLICE_ARGS((token).text)); \
        (member) = (value); \
    } while (0)
#define NONE(T) ((struct T){0})

static void refuse_constraint(struct parser *parser, struct token first) {
    parser_fail(parser, EOPNOTSUPP, first.offset,
                "constraints and defaults are not supported, as nothing would enforce them; add DISABLE after this one");
}
}

%code {
struct grammar *grammar_new(struct arena *arena) {
    /* Not zeroed, as most of the stack is never touched. */
    uintptr_t bytes = (uintptr_t)arena_bytes(arena, sizeof(yyParser) + _Alignof(yyParser));
    void *grammar = (void *)roundup(bytes, _Alignof(yyParser));
    hiveqlInit(grammar);
    return grammar;
}

void grammar_feed(struct grammar *grammar, int kind, struct token token, struct parser *parser) {
    hiveql(grammar, kind, token, parser);
}

int grammar_state(const struct grammar *grammar) {
    return ((const yyParser *)grammar)->yytos->stateno;
}

bool grammar_expects(int state, int kind) {
    return state <= YY_SHIFT_COUNT && yy_lookahead[yy_shift_ofst[state] + kind] == kind;
}

const char *grammar_token_name(int kind) {
    return kind < YYNTOKEN ? yyTokenName[kind] : NULL;
}
}

/* These are names wherever they cannot be keywords. The rest are reserved, as they are in Hive. */
%fallback Identifier
    ADD AFTER ALTER ANALYZE ANTI ANY ASC BOTH BUCKET BUCKETS CASCADE CHANGE CHECK CLUSTER CLUSTERED COLLECTION COLUMN COLUMNS
    COMMENT COMPUTE CONCATENATE CONF CONSTRAINT CUBE CURRENT DATA DATABASE DATABASES DAY DAYS DBPROPERTIES DEFAULT
    DEFINED DELIMITED DESC DESCRIBE DIRECTORY DISABLE DISTRIBUTE DIV DROP ENABLE ESCAPED EXCHANGE EXECUTE EXPLAIN EXTENDED
    EXTERNAL FIELDS FILEFORMAT FIRST FOLLOWING FOREIGN FORMAT FORMATTED FUNCTION FUNCTIONS GROUPING HISTORY HOUR HOURS
    IF IGNORE INPATH INPUTFORMAT ITEMS KEY KEYS LAST LEADING LEFT LIMIT LINES LOAD LOCAL LOCATION MACRO MANAGED
    MANAGEDLOCATION MAP MINUS MINUTE MINUTES MONTH MONTHS MSCK NORELY NOSCAN NOVALIDATE NULLS OF OFFSET OUT OUTPUTFORMAT
    OVERWRITE PARTITIONED PARTITIONS PERCENT PRECEDING PRECISION PRIMARY PURGE QUALIFY RANGE RECOVER REDUCE REFERENCES
    REGEXP RELY RENAME REPAIR REPLACE RESPECT RESTRICT RIGHT RLIKE ROLLBACK ROLLUP ROW ROWS SCHEMA SCHEMAS SECOND SECONDS SEMI
    SERDE SERDEPROPERTIES SET SETS SHOW SKEWED SOME SORT SORTED STATISTICS STORED SYNC SYSTEM_TIME SYSTEM_VERSION
    TABLES TBLPROPERTIES TEMPORARY TERMINATED TOUCH TRAILING TRUNCATE UNBOUNDED UNDROP UNIQUE UNKNOWN UNSET USE
    VALUES VIEW VIEWS WAREHOUSE WITHIN YEAR YEARS.
%wildcard Anything.


%nonassoc Shortest. /* of a rule that gives way to a longer one */
%left Comma Close IGNORE MAP RESPECT TO WITH.
%left OR.
%left AND.
%right NOT.
%left IS.
%left Equals Equality.
%left Less Greater OrEqual LIKE RLIKE REGEXP BETWEEN IN.
%left Bar.
%left Ampersand.
%left Concat.
%left Plus Minus.
%left Star Divide DIV.
%left Caret.
%right Tilde.

input ::= statement.
input ::= EXPLAIN statement. { S->explain = true; }
input ::= EXPLAIN EXTENDED statement. { S->explain = true; S->detail = AST_EXTENDED; }

/* Names and other small parts */

%type names {struct ast_name_list}
names(A) ::= Identifier(N). { START(A, NAME(N)); }
names(A) ::= names(A) Comma Identifier(N). { PUSH(A, NAME(N)); }

%type name_group {struct ast_name_list}
name_group(A) ::= Open names(B) Close. { A = B; }

%type opt_name_group {struct ast_name_list}
opt_name_group(A) ::= . { A = NONE(ast_name_list); }
opt_name_group(A) ::= name_group(A).

%type table_name {struct ast_table_name}
table_name(A) ::= Identifier(N). {
    A = (struct ast_table_name){.name = NAME(N).text, .offset = N.offset};
    const char *dot = strchr(A.name, '.'); /* SHOW CREATE TABLE once printed `database.table` */
    if (dot) {
        A.database = arena_string(p->arena, slice_between(A.name, dot));
        A.name = dot + 1;
    }
}
table_name(A) ::= Identifier(D) Dot Identifier(N). { A = (struct ast_table_name){NAME(D).text, NAME(N).text, D.offset}; }

table ::= table_name(T). { S->table = T; }
name ::= Identifier(N). { S->name = NAME(N); }

if_exists ::= .
if_exists ::= IF EXISTS. { S->lenient = true; }
if_not_exists ::= .
if_not_exists ::= IF NOT EXISTS. { S->lenient = true; }
purge ::= .
purge ::= PURGE. { S->purge = true; }
cascade ::= .
cascade ::= RESTRICT.
cascade ::= CASCADE. { S->cascade = true; }
detail ::= .
detail ::= EXTENDED. { S->detail = AST_EXTENDED; }
detail ::= FORMATTED. { S->detail = AST_FORMATTED; }

%type comment {const char *}
comment(A) ::= . { A = NULL; }
comment(A) ::= COMMENT String(T). { A = TEXT(T); }

%type properties {struct properties}
%type property_list {struct properties}
properties(A) ::= Open property_list(B) Close. { A = B; }
property_list(A) ::= String(N) Equals String(V). { A = NONE(properties); SET_PROPERTY(A, TEXT(N), V); }
property_list(A) ::= property_list(A) Comma String(N) Equals String(V). { SET_PROPERTY(A, TEXT(N), V); }

property_names ::= Open property_name_list Close.
property_name_list ::= String(N). { SET_PROPERTY(S->properties, TEXT(N), N); }
property_name_list ::= property_name_list Comma String(N). { SET_PROPERTY(S->properties, TEXT(N), N); }

/* Types and columns */

%type type {const struct type *}
%type type_part {const struct type *}
%type fields {struct column_list}
%type field {struct column}
type(A) ::= type_part(T). { A = build_whole_type(p, T); }
type_part(A) ::= Identifier(N). { A = build_primitive(p, N, NULL, NULL); }
type_part(A) ::= Identifier(N) PRECISION. { A = build_primitive(p, N, NULL, NULL); }
type_part(A) ::= Identifier(N) Open Number(L) Close. { A = build_primitive(p, N, &L, NULL); }
type_part(A) ::= Identifier(N) Open Number(L) Comma Number(R) Close. { A = build_primitive(p, N, &L, &R); }
type_part(A) ::= Identifier(N) Less fields(F) Greater. { A = build_nested(p, N, F); }
fields(A) ::= field(F). { START(A, F); }
fields(A) ::= fields(A) Comma field(F). { PUSH(A, F); }
field(A) ::= type_part(T). { A = (struct column){NULL, T}; }
field(A) ::= Identifier(N) Colon type_part(T) comment. { A = (struct column){NAME(N).text, T}; }

%type column {struct ast_column}
column(A) ::= Identifier(N) comment(C). { A = (struct ast_column){NAME(N), NULL, C}; }
column(A) ::= Identifier(N) type(T) column_constraint comment(C). { A = (struct ast_column){NAME(N), T, C}; }

%type columns {struct ast_column_list}
columns(A) ::= column(C). { START(A, C); }
columns(A) ::= columns(A) Comma column(C). { PUSH(A, C); }
columns(A) ::= columns(A) Comma constraint_name table_constraint.

%type column_group {struct ast_column_list}
column_group(A) ::= Open columns(B) Close. { A = B; }

opt_columns ::= .
opt_columns ::= column_group(C). { S->columns = C; }

/* A disabled constraint only documents the data. */
column_constraint ::= .
column_constraint ::= constraint_name column_rule(R) enforcement(E). {
    if (E)
        refuse_constraint(p, R);
}
column_rule(A) ::= NOT(A) NULL.
column_rule(A) ::= PRIMARY(A) KEY.
column_rule(A) ::= UNIQUE(A).
column_rule(A) ::= REFERENCES(A) table_name name_group.
column_rule(A) ::= CHECK(A) Open expr Close.
column_rule(A) ::= DEFAULT(A) operand.
table_constraint ::= table_rule(R) enforcement(E). {
    if (E)
        refuse_constraint(p, R);
}
table_rule(A) ::= PRIMARY(A) KEY name_group.
table_rule(A) ::= UNIQUE(A) name_group.
table_rule(A) ::= FOREIGN(A) KEY name_group REFERENCES table_name name_group.
constraint_name ::= .
constraint_name ::= CONSTRAINT Identifier.
%type enforcement {bool}
enforcement(A) ::= . { A = true; }
enforcement(A) ::= ENABLE trust. { A = true; }
enforcement(A) ::= DISABLE trust. { A = false; }
trust ::= .
trust ::= trust NOVALIDATE|RELY|NORELY.

/* Row and file formats */

%type row_format {struct ast_row_format *}
%type delimited {struct ast_row_format *}
row_format(A) ::= delimited(A). [Shortest]
row_format(A) ::= ROW(R) FORMAT SERDE String(C) serde_properties(P). {
    A = NEW(ast_row_format);
    *A = (struct ast_row_format){R.offset, TEXT(C), P};
}
delimited(A) ::= ROW(R) FORMAT DELIMITED. { A = NEW(ast_row_format); A->offset = R.offset; }
delimited(A) ::= delimited(A) FIELDS TERMINATED BY String(T). {
    SET_PROPERTY(A->properties, "field.delim", T);
    SET_PROPERTY(A->properties, "serialization.format", T);
}
delimited(A) ::= delimited(A) ESCAPED BY String(T). { SET_PROPERTY(A->properties, "escape.delim", T); }
delimited(A) ::= delimited(A) COLLECTION ITEMS TERMINATED BY String(T). { SET_PROPERTY(A->properties, "collection.delim", T); }
delimited(A) ::= delimited(A) MAP KEYS TERMINATED BY String(T). { SET_PROPERTY(A->properties, "mapkey.delim", T); }
delimited(A) ::= delimited(A) LINES TERMINATED BY String(T). {
    SET_PROPERTY(A->properties, "line.delim", T);
    if (strcmp(TEXT(T), "\n") != 0 && strcmp(TEXT(T), "10") != 0)
        parser_refuse(p, T.offset, "LINES TERMINATED BY anything but '\\n'");
}
delimited(A) ::= delimited(A) NULL DEFINED AS String(T). { SET_PROPERTY(A->properties, "serialization.null.format", T); }

%type serde_properties {struct properties}
serde_properties(A) ::= . [Shortest] { A = NONE(properties); }
serde_properties(A) ::= WITH SERDEPROPERTIES properties(B). { A = B; }

%type opt_row_format {struct ast_row_format *}
opt_row_format(A) ::= . { A = NULL; }
opt_row_format(A) ::= row_format(A).

%type file_format {struct ast_storage *}
file_format(A) ::= Identifier(F). { A = NEW(ast_storage); *A = (struct ast_storage){F.offset, NAME(F).text}; }
file_format(A) ::= INPUTFORMAT String(I) OUTPUTFORMAT String(O). {
    A = NEW(ast_storage);
    *A = (struct ast_storage){I.offset, TEXT(I), TEXT(O)};
}

/* Partitions */

%type partition {struct ast_partition}
%type partition_keys {struct ast_partition}
%type partition_key {struct ast_partition_key}
partition(A) ::= PARTITION(P) Open partition_keys(B) Close. { A = B; A.offset = P.offset; }
partition_keys(A) ::= partition_key(K). { START(A, K); }
partition_keys(A) ::= partition_keys(A) Comma partition_key(K). { PUSH(A, K); }
partition_key(A) ::= Identifier(N). { A = (struct ast_partition_key){NAME(N)}; }
partition_key(A) ::= Identifier(N) Equals|Equality|Less|Greater|OrEqual|LIKE(C) operand(V). {
    A = (struct ast_partition_key){NAME(N), build_operator_name(p, C), V};
}

%type opt_partition {struct ast_partition}
opt_partition(A) ::= . { A = NONE(ast_partition); }
opt_partition(A) ::= partition(A).

table_part ::= table opt_partition(P). { S->partition = P; }

/* Databases */

statement ::= USE name. { S->kind = AST_USE; }
statement ::= CREATE DATABASE|SCHEMA if_not_exists name database_clauses. { S->kind = AST_CREATE_DATABASE; }
database_clauses ::= .
database_clauses ::= database_clauses COMMENT(K) String(T). { ONCE(S->comment, K, TEXT(T)); }
database_clauses ::= database_clauses LOCATION|MANAGEDLOCATION String(T). { S->location = TEXT(T); }
database_clauses ::= database_clauses WITH DBPROPERTIES properties(P). { properties_set_all(p->arena, &S->properties, &P); }
statement ::= ALTER DATABASE|SCHEMA name SET DBPROPERTIES properties(P). { S->kind = AST_ALTER_DATABASE; S->properties = P; }
statement ::= ALTER DATABASE|SCHEMA name SET LOCATION|MANAGEDLOCATION String(T). { S->kind = AST_ALTER_DATABASE; S->location = TEXT(T); }
statement ::= DROP DATABASE|SCHEMA if_exists name cascade. { S->kind = AST_DROP_DATABASE; }

/* Tables, views and macros */

statement ::= create_table opt_columns table_clauses.
statement ::= create_table opt_columns table_clauses AS query(Q). { S->query = Q; }
statement ::= create_table LIKE table_name(T) table_clauses. { S->other = T; }
create_table ::= CREATE temporary external TABLE if_not_exists table. { S->kind = AST_CREATE_TABLE; }
temporary ::= .
temporary ::= TEMPORARY. { S->temporary = true; }
external ::= .
external ::= MANAGED.
external ::= EXTERNAL. { S->external = true; }

table_clauses ::= .
table_clauses ::= table_clauses table_clause.
table_clause ::= COMMENT(K) String(T). { ONCE(S->comment, K, TEXT(T)); }
table_clause ::= PARTITIONED(K) BY column_group(C). { ONCE(S->keys.items, K, C.items); S->keys = C; }
table_clause ::= buckets.
table_clause ::= SKEWED BY name_group ON Open exprs Close. /* a hint to Hive's joins */
table_clause ::= row_format(F). { ONCE(S->row_format, ((struct token){F->offset, SLICE("ROW FORMAT")}), F); }
table_clause ::= STORED(K) AS file_format(F). { ONCE(S->storage, K, F); }
table_clause ::= STORED(K) BY String(H) serde_properties(P). {
    ONCE(S->storage, K, NEW(ast_storage));
    *S->storage = (struct ast_storage){.offset = H.offset, .handler = TEXT(H), .serde_properties = P};
}
table_clause ::= LOCATION(K) String(T). { ONCE(S->location, K, TEXT(T)); }
table_clause ::= TBLPROPERTIES properties(P). { properties_set_all(p->arena, &S->properties, &P); }

buckets ::= CLUSTERED(K) BY name_group(C) bucket_order(O) INTO Number(N) BUCKETS. {
    ONCE(S->buckets, K, NEW(ast_buckets));
    *S->buckets = (struct ast_buckets){K.offset, C, O, build_count(p, N)};
}
%type bucket_order {struct ast_sort_list}
bucket_order(A) ::= . { A = NONE(ast_sort_list); }
bucket_order(A) ::= SORTED BY Open sort_keys(B) Close. { A = B; }

statement ::= DROP TABLE if_exists table purge. { S->kind = AST_DROP_TABLE; }
statement ::= UNDROP TABLE table. { S->kind = AST_UNDROP_TABLE; }
statement ::= TRUNCATE TABLE table_part. { S->kind = AST_TRUNCATE; }
statement ::= TRUNCATE table_part. { S->kind = AST_TRUNCATE; }

statement ::= CREATE or_replace VIEW if_not_exists table opt_columns view_clauses AS query(Q). {
    S->kind = AST_CREATE_VIEW;
    S->query = Q;
}
or_replace ::= .
or_replace ::= OR REPLACE. { S->overwrite = true; }
view_clauses ::= comment(C). { S->comment = C; }
view_clauses ::= comment(C) TBLPROPERTIES properties(P). { S->comment = C; S->properties = P; }
statement ::= ALTER VIEW table AS query(Q). { S->kind = AST_ALTER_VIEW; S->query = Q; }
statement ::= ALTER VIEW table relabel.
statement ::= DROP VIEW if_exists table. { S->kind = AST_DROP_VIEW; }

statement ::= CREATE TEMPORARY MACRO name macro_parameters expr(E). { S->kind = AST_CREATE_MACRO; S->expr = E; }
macro_parameters ::= Open Close.
macro_parameters ::= column_group(C). { S->columns = C; }
statement ::= DROP TEMPORARY MACRO if_exists name. { S->kind = AST_DROP_MACRO; }

/* ALTER TABLE */

statement ::= ALTER TABLE table_part alteration.
alteration ::= relabel.
relabel ::= RENAME TO table_name(T). { S->kind = AST_RENAME_TABLE; S->other = T; }
relabel ::= SET TBLPROPERTIES properties(P). { S->kind = AST_SET_PROPERTIES; S->properties = P; }
relabel ::= UNSET TBLPROPERTIES if_exists property_names. { S->kind = AST_UNSET_PROPERTIES; }
alteration ::= SET(K) SERDE String(C) serde_properties(P). {
    S->kind = AST_SET_SERDE;
    *(S->row_format = NEW(ast_row_format)) = (struct ast_row_format){K.offset, TEXT(C), P};
}
alteration ::= SET(K) SERDEPROPERTIES properties(P). {
    S->kind = AST_SET_SERDE;
    *(S->row_format = NEW(ast_row_format)) = (struct ast_row_format){K.offset, NULL, P};
}
alteration ::= UNSET SERDEPROPERTIES property_names. { S->kind = AST_UNSET_SERDE_PROPERTIES; }
alteration ::= SET FILEFORMAT file_format(F). { S->kind = AST_SET_FILE_FORMAT; S->storage = F; }
alteration ::= SET LOCATION String(T). { S->kind = AST_SET_LOCATION; S->location = TEXT(T); }
alteration ::= buckets. { S->kind = AST_SET_BUCKETS; }
alteration ::= NOT CLUSTERED. { S->kind = AST_SET_BUCKETS; }
alteration ::= ADD COLUMNS column_group(C) cascade. { S->kind = AST_ADD_COLUMNS; S->columns = C; }
alteration ::= REPLACE COLUMNS column_group(C) cascade. { S->kind = AST_REPLACE_COLUMNS; S->columns = C; }
alteration ::= CHANGE opt_column name Identifier(N) type(T) comment(C) column_place cascade. {
    S->kind = AST_CHANGE_COLUMN;
    PUSH(S->columns, (struct ast_column){NAME(N), T, C});
}
opt_column ::= .
opt_column ::= COLUMN.
column_place ::= .
column_place ::= FIRST. { S->first = true; }
column_place ::= AFTER Identifier(N). { S->after = NAME(N); }
statement ::= ALTER TABLE table PARTITION COLUMN Open column(C) Close. { S->kind = AST_CHANGE_KEY; PUSH(S->columns, C); }

alteration ::= ADD if_not_exists new_partitions. { S->kind = AST_ADD_PARTITIONS; }
new_partitions ::= new_partition.
new_partitions ::= new_partitions new_partition.
new_partitions ::= new_partitions Comma new_partition.
new_partition ::= partition(P). { PUSH(S->partitions, P); }
new_partition ::= partition(P) LOCATION String(T). { P.location = TEXT(T); PUSH(S->partitions, P); }
alteration ::= DROP if_exists old_partitions purge. { S->kind = AST_DROP_PARTITIONS; }
old_partitions ::= partition(P). { PUSH(S->partitions, P); }
old_partitions ::= old_partitions Comma partition(P). { PUSH(S->partitions, P); }
alteration ::= RENAME TO partition(P). { S->kind = AST_RENAME_PARTITION; PUSH(S->partitions, P); }
alteration ::= EXCHANGE partition(P) WITH TABLE table_name(T). { S->kind = AST_EXCHANGE_PARTITION; S->partition = P; S->other = T; }
alteration ::= RECOVER PARTITIONS. { S->kind = AST_REPAIR; S->add_missing = true; }
alteration ::= TOUCH opt_partition(P). { S->kind = AST_TOUCH; S->partition = P; }
alteration ::= CONCATENATE. { S->kind = AST_CONCATENATE; }
alteration ::= EXECUTE ROLLBACK Open expr(E) Close. { S->kind = AST_ROLLBACK; S->expr = E; }

statement ::= MSCK TABLE table. { S->kind = AST_REPAIR; }
statement ::= MSCK REPAIR TABLE table repair. { S->kind = AST_REPAIR; }
repair ::= . { S->add_missing = true; }
repair ::= ADD PARTITIONS. { S->add_missing = true; }
repair ::= DROP PARTITIONS. { S->drop_missing = true; }
repair ::= SYNC PARTITIONS. { S->add_missing = S->drop_missing = true; }

statement ::= ANALYZE TABLE table_part COMPUTE STATISTICS analysis. { S->kind = AST_ANALYZE; }
analysis ::= .
analysis ::= NOSCAN.
analysis ::= FOR COLUMNS.
analysis ::= FOR COLUMNS names(N). { LIST_EACH (name, &N) PUSH(S->columns, (struct ast_column){*name}); }

/* SHOW and DESCRIBE */

pattern ::= .
pattern ::= pattern_text.
pattern ::= LIKE pattern_text.
pattern_text ::= String(T). { S->text = TEXT(T); }
pattern_text ::= Identifier(N). { S->text = NAME(N).text; }
in_database ::= .
in_database ::= IN|FROM name.
sorted ::= .
sorted ::= SORTED. { S->sorted = true; }

statement ::= SHOW DATABASES|SCHEMAS pattern. { S->kind = AST_SHOW_DATABASES; }
statement ::= SHOW TABLES in_database pattern. { S->kind = AST_SHOW_TABLES; }
statement ::= SHOW VIEWS in_database pattern. { S->kind = AST_SHOW_VIEWS; }
statement ::= SHOW TABLE EXTENDED in_database LIKE pattern_text opt_partition(P). { S->kind = AST_SHOW_TABLE_STATUS; S->partition = P; }
statement ::= SHOW sorted COLUMNS IN|FROM table in_database pattern. {
    S->kind = AST_SHOW_COLUMNS;
    if (S->name.text)
        ONCE(S->table.database, ((struct token){S->name.offset, SLICE("the database")}), S->name.text);
}
statement ::= SHOW PARTITIONS table_part where(W) ordering(O). { S->kind = AST_SHOW_PARTITIONS; S->expr = W; S->ordering = *O; }
statement ::= SHOW TBLPROPERTIES table. { S->kind = AST_SHOW_PROPERTIES; }
statement ::= SHOW TBLPROPERTIES table Open String(T) Close. { S->kind = AST_SHOW_PROPERTIES; S->text = TEXT(T); }
statement ::= SHOW FUNCTIONS pattern. { S->kind = AST_SHOW_FUNCTIONS; }
statement ::= SHOW CONF String(T). { S->kind = AST_SHOW_SETTING; S->text = TEXT(T); }
statement ::= SHOW HISTORY. { S->kind = AST_SHOW_HISTORY; }
statement ::= SHOW HISTORY table. { S->kind = AST_SHOW_HISTORY; }
statement ::= SHOW CREATE TABLE table. { S->kind = AST_SHOW_CREATE_TABLE; }
statement ::= SHOW CREATE DATABASE|SCHEMA name. { S->kind = AST_SHOW_CREATE_DATABASE; }
statement ::= SHOW CREATE WAREHOUSE. { S->kind = AST_SHOW_CREATE_WAREHOUSE; }

statement ::= DESCRIBE|DESC DATABASE|SCHEMA detail name. { S->kind = AST_DESCRIBE_DATABASE; }
statement ::= DESCRIBE|DESC detail table_part. { S->kind = AST_DESCRIBE_TABLE; }
statement ::= DESCRIBE|DESC detail table_part column_path. { S->kind = AST_DESCRIBE_TABLE; }
column_path ::= name.
column_path ::= column_path Dot Identifier(N). { S->name.text = arena_printf(p->arena, "%s.%s", S->name.text, NAME(N).text); }
statement ::= DESCRIBE|DESC FUNCTION function_name. { S->kind = AST_DESCRIBE_FUNCTION; }
statement ::= DESCRIBE|DESC FUNCTION EXTENDED function_name. { S->kind = AST_DESCRIBE_FUNCTION; S->detail = AST_EXTENDED; }
function_name ::= Anything(N). { S->name = NAME(N); }
function_name ::= String(T). { S->name = (struct ast_name){TEXT(T), T.offset}; }

/* LOAD and INSERT */

%type local {bool}
local(A) ::= . { A = false; }
local(A) ::= LOCAL. { A = true; }
overwrite ::= .
overwrite ::= OVERWRITE. { S->overwrite = true; }
statement ::= LOAD DATA local(L) INPATH String(T) overwrite INTO TABLE table_part. {
    S->kind = AST_LOAD;
    S->local = L;
    S->text = TEXT(T);
}

statement ::= inserts. { S->kind = AST_INSERT; }
statement ::= WITH ctes(W) inserts. {
    S->kind = AST_INSERT;
    LIST_EACH (insert, &S->inserts)
        insert->query = build_with(p, insert->query->offset, W, insert->query);
}

inserts ::= target(T) query(Q). { T->query = Q; PUSH(S->inserts, *T); }
inserts ::= target(T) name_group(C) query(Q). { T->columns = C; T->query = Q; PUSH(S->inserts, *T); }
inserts ::= FROM source(F) branches. {
    LIST_EACH (insert, &S->inserts)
        build_select_after(p, F, insert->query);
}
branches ::= branch.
branches ::= branches branch.
branch ::= target(T) opt_name_group(C) select_after_from(Q) ordering(O). {
    T->columns = C;
    T->query = build_ordered(p, Q, O);
    PUSH(S->inserts, *T);
}

%type target {struct ast_insert *}
%type table_target {struct ast_insert *}
target(A) ::= INSERT(K) INTO opt_table table_target(B). { A = B; A->offset = K.offset; }
target(A) ::= INSERT(K) OVERWRITE TABLE table_target(B). { A = B; A->offset = K.offset; A->kind = AST_INSERT_OVERWRITE; }
target(A) ::= INSERT(K) OVERWRITE local(L) DIRECTORY String(D) opt_row_format(R) opt_stored(F). {
    *(A = NEW(ast_insert)) = (struct ast_insert){AST_INSERT_DIRECTORY, K.offset, .directory = TEXT(D), .local = L,
                                                 .row_format = R, .storage = F};
}
table_target(A) ::= table_name(T) opt_partition(P). { *(A = NEW(ast_insert)) = (struct ast_insert){.table = T, .partition = P}; }
table_target(A) ::= table_name(T) partition(P) IF NOT EXISTS. {
    *(A = NEW(ast_insert)) = (struct ast_insert){.table = T, .partition = P, .if_not_exists = true};
}
opt_table ::= .
opt_table ::= TABLE.
%type opt_stored {struct ast_storage *}
opt_stored(A) ::= . { A = NULL; }
opt_stored(A) ::= STORED AS file_format(B). { A = B; }

/* Queries. Those in parentheses are kept apart, so that ((SELECT 1)) has one reading. */

statement ::= query(Q). { S->kind = AST_QUERY; S->query = Q; }

%type query {struct ast_query *}
%type bare_query {struct ast_query *}
%type subquery {struct ast_query *}
%type query_body {struct ast_query *}
%type simple_query {struct ast_query *}
%type query_term {struct ast_query *}
query(A) ::= bare_query(A).
query(A) ::= subquery(A).
subquery(A) ::= Open(K) bare_query(Q) Close. { A = build_parenthesized(p, K, Q); }
subquery(A) ::= Open(K) subquery(Q) Close. { A = build_parenthesized(p, K, Q); }
bare_query(A) ::= query_body(A).
bare_query(A) ::= WITH(K) ctes(W) query_body(Q). { A = build_with(p, K.offset, W, Q); }
bare_query(A) ::= WITH(K) ctes(W) subquery(Q). { A = build_with(p, K.offset, W, Q); }
query_body(A) ::= simple_query(Q) ordering(O). { A = build_ordered(p, Q, O); }
query_body(A) ::= subquery(Q) some_ordering(O). { A = build_ordered(p, Q, O); }

/* All set operators bind alike, from the left. */
simple_query(A) ::= select(A).
simple_query(A) ::= simple_query(L) set_operator(K) all(D) query_term(R). { A = build_set_operation(p, L, K, D, R); }
simple_query(A) ::= subquery(L) set_operator(K) all(D) query_term(R). { A = build_set_operation(p, L, K, D, R); }
query_term(A) ::= select(A).
query_term(A) ::= subquery(A).
%type set_operator {enum ast_query_kind}
set_operator(A) ::= UNION. { A = AST_QUERY_UNION; }
set_operator(A) ::= INTERSECT. { A = AST_QUERY_INTERSECT; }
set_operator(A) ::= EXCEPT|MINUS. { A = AST_QUERY_EXCEPT; }
%type all {bool}
all(A) ::= . { A = false; }
all(A) ::= DISTINCT. { A = false; }
all(A) ::= ALL. { A = true; }

%type ctes {struct ast_cte_list}
%type cte {struct ast_cte}
ctes(A) ::= cte(C). { START(A, C); }
ctes(A) ::= ctes(A) Comma cte(C). { PUSH(A, C); }
cte(A) ::= Identifier(N) opt_name_group(C) AS subquery(Q). { A = (struct ast_cte){NAME(N), C, Q}; }

%type ordering {struct ast_ordering *}
%type some_ordering {struct ast_ordering *}
%type arrangement {struct ast_ordering *}
%type limit {struct ast_ordering}
ordering(A) ::= . { A = NEW(ast_ordering); }
ordering(A) ::= some_ordering(A).
some_ordering(A) ::= arrangement(A).
some_ordering(A) ::= limit(L). { *(A = NEW(ast_ordering)) = L; }
some_ordering(A) ::= arrangement(A) limit(L). { A->limited = true; A->skip = L.skip; A->limit = L.limit; }
arrangement(A) ::= ORDER BY order(K). { A = NEW(ast_ordering); A->order_by = K; }
arrangement(A) ::= SORT BY order(K). { A = NEW(ast_ordering); A->sort_by = K; }
arrangement(A) ::= DISTRIBUTE BY keys(D). { A = NEW(ast_ordering); A->distribute_by = D; }
arrangement(A) ::= DISTRIBUTE BY keys(D) SORT BY order(K). { A = NEW(ast_ordering); A->distribute_by = D; A->sort_by = K; }
arrangement(A) ::= CLUSTER BY keys(D). {
    A = NEW(ast_ordering);
    A->distribute_by = D;
    A->sort_by = build_ascending(p, D);
}
limit(A) ::= LIMIT Number(N). { A = (struct ast_ordering){.limited = true, .limit = build_count(p, N)}; }
limit(A) ::= LIMIT Number(O) Comma Number(N). { A = (struct ast_ordering){.limited = true, build_count(p, O), build_count(p, N)}; }
limit(A) ::= LIMIT Number(N) OFFSET Number(O). { A = (struct ast_ordering){.limited = true, build_count(p, O), build_count(p, N)}; }

%type keys {struct ast_expr_list}
keys(A) ::= exprs(E). { A = without_parentheses(E); }
%type order {struct ast_sort_list}
order(A) ::= sort_keys(A). {
    struct ast_expr_list first = {&A.items[0].expr, 1};
    if (A.count == 1 && !A.items[0].descending && !A.items[0].nulls)
        A = build_ascending(p, without_parentheses(first));
}
order(A) ::= Open expr(E) direction(D) nulls_order(N) more_keys(K) Close. {
    START(A, (struct ast_sort_key){E, D, N});
    LIST_EACH (key, &K)
        PUSH(A, *key);
}
%type more_keys {struct ast_sort_list}
more_keys(A) ::= . { A = NONE(ast_sort_list); }
more_keys(A) ::= Comma sort_keys(K). { A = K; }

%type sort_keys {struct ast_sort_list}
%type sort_key {struct ast_sort_key}
%type direction {bool}
%type nulls_order {enum ast_nulls_order}
sort_keys(A) ::= sort_key(K). { START(A, K); }
sort_keys(A) ::= sort_keys(A) Comma sort_key(K). { PUSH(A, K); }
sort_key(A) ::= expr(E) nulls_order(N). { A = (struct ast_sort_key){E, false, N}; }
sort_key(A) ::= expr(E) direction(D) nulls_order(N). { A = (struct ast_sort_key){E, D, N}; }
direction(A) ::= ASC. { A = false; }
direction(A) ::= DESC. { A = true; }
nulls_order(A) ::= . { A = AST_NULLS_DEFAULT; }
nulls_order(A) ::= NULLS FIRST. { A = AST_NULLS_FIRST; }
nulls_order(A) ::= NULLS LAST. { A = AST_NULLS_LAST; }

/* SELECT */

%type select {struct ast_query *}
%type select_after_from {struct ast_query *}
%type values {struct ast_query *}
select(A) ::= select_list(Q) from(F) filters(C). { A = build_select(p, Q, F, C); }
select(A) ::= FROM(K) source(F) select_after_from(Q). { A = build_select_after(p, F, Q); A->offset = K.offset; }
select(A) ::= values(A).
select_after_from(A) ::= select_list(Q) laterals(F) filters(C). { A = build_select(p, Q, F, C); }
select_after_from(A) ::= MAP|REDUCE(K) script_items(I) script(T) laterals(F) filters(C). {
    A = build_query(p, AST_QUERY_SELECT, K.offset);
    A->select = (struct ast_select){.items = I, .transform = T};
    build_select(p, A, F, C);
}
values(A) ::= VALUES(K) Open items(R) Close. { A = build_row(p, build_query(p, AST_QUERY_VALUES, K.offset), R); }
values(A) ::= values(A) Comma Open items(R) Close. { build_row(p, A, R); }

%type select_list {struct ast_query *}
select_list(A) ::= SELECT(K) distinct(D) items(I). {
    A = build_query(p, AST_QUERY_SELECT, K.offset);
    A->select = (struct ast_select){.distinct = D, .items = I};
}
select_list(A) ::= SELECT(K) TRANSFORM Open script_items(I) Close script(T). {
    A = build_query(p, AST_QUERY_SELECT, K.offset);
    A->select = (struct ast_select){.items = I, .transform = T};
}
%type distinct {bool}
distinct(A) ::= . { A = false; }
distinct(A) ::= ALL. { A = false; }
distinct(A) ::= DISTINCT. { A = true; }

%type items {struct ast_select_items}
%type item {struct ast_select_item}
items(A) ::= item(I). { START(A, I); }
items(A) ::= items(A) Comma item(I). { PUSH(A, I); }
item(A) ::= argument(E). { A = (struct ast_select_item){E}; }
item(A) ::= expr(E) alias(N). { A = (struct ast_select_item){E}; PUSH(A.aliases, NAME(N)); }
item(A) ::= expr(E) AS name_group(N). { A = (struct ast_select_item){E, N}; }
alias(A) ::= Identifier(A).
alias(A) ::= AS Identifier(N). { A = N; }

%type script_items {struct ast_select_items}
%type script {struct ast_transform *}
%type script_columns {struct ast_column_list}
%type script_column_list {struct ast_column_list}
%type script_column {struct ast_column}
script_items(A) ::= argument(E). { START(A, (struct ast_select_item){E}); }
script_items(A) ::= script_items(A) Comma argument(E). { PUSH(A, (struct ast_select_item){E}); }
script(A) ::= opt_row_format(I) USING String(T) script_columns(C) opt_row_format(O). {
    *(A = NEW(ast_transform)) = (struct ast_transform){T.offset, TEXT(T), C, I, O};
}
script_columns(A) ::= . { A = NONE(ast_column_list); }
script_columns(A) ::= AS script_column_list(B). { A = B; }
script_columns(A) ::= AS Open script_column_list(B) Close. { A = B; }
script_column_list(A) ::= script_column(C). { START(A, C); }
script_column_list(A) ::= script_column_list(A) Comma script_column(C). { PUSH(A, C); }
script_column(A) ::= Identifier(N). { A = (struct ast_column){NAME(N)}; }
script_column(A) ::= Identifier(N) type(T). { A = (struct ast_column){NAME(N), T}; }

%type filters {struct ast_select *}
filters(A) ::= where(W) group_by(G) having(H) windows(N) qualify(Q). {
    *(A = NEW(ast_select)) = (struct ast_select){.where = W, .group_by = *G, .having = H, .qualify = Q, .windows = N};
}
%type where {struct ast_expr *}
%type having {struct ast_expr *}
%type qualify {struct ast_expr *}
where(A) ::= . { A = NULL; }
where(A) ::= WHERE expr(E). { A = E; }
having(A) ::= . { A = NULL; }
having(A) ::= HAVING expr(E). { A = E; }
qualify(A) ::= . { A = NULL; }
qualify(A) ::= QUALIFY expr(E). { A = E; }

/* ROLLUP (a, b), CUBE (a, b) and (a, b) are read as calls, which build_group_by takes apart. */
%type group_by {struct ast_group_by *}
%type grouping_sets {struct ast_expr_rows}
%type grouping_set_list {struct ast_expr_rows}
%type grouping_set {struct ast_expr_list}
group_by(A) ::= . { A = NEW(ast_group_by); }
group_by(A) ::= GROUP BY Open Close. { A = build_group_by(p, AST_GROUP_PLAIN, NONE(ast_expr_list)); }
group_by(A) ::= GROUP BY exprs(K). { A = build_group_by(p, AST_GROUP_PLAIN, K); }
group_by(A) ::= GROUP BY exprs(K) WITH ROLLUP. { A = build_group_by(p, AST_GROUP_ROLLUP, K); }
group_by(A) ::= GROUP BY exprs(K) WITH CUBE. { A = build_group_by(p, AST_GROUP_CUBE, K); }
group_by(A) ::= GROUP BY exprs(K) grouping_sets(G). { A = build_group_by(p, AST_GROUP_SETS, K); A->sets = G; }
group_by(A) ::= GROUP BY grouping_sets(G). { A = build_group_by(p, AST_GROUP_SETS, NONE(ast_expr_list)); A->sets = G; }
grouping_sets(A) ::= GROUPING SETS Open grouping_set_list(B) Close. { A = B; }
grouping_set_list(A) ::= grouping_set(G). { START(A, G); }
grouping_set_list(A) ::= grouping_set_list(A) Comma grouping_set(G). { PUSH(A, G); }
grouping_set(A) ::= Open Close. { A = NONE(ast_expr_list); }
grouping_set(A) ::= expr(E). { START(A, E); A = without_parentheses(A); }

/* FROM */

%type from {struct ast_source *}
%type source {struct ast_source *}
%type join {struct ast_source *}
%type conditioned {struct ast_source *}
%type factor {struct ast_source *}
%type table_source {struct ast_source *}
%type derived {struct ast_source *}
from(A) ::= . { A = NULL; }
from(A) ::= FROM source(B). { A = B; }
source(A) ::= factor(A).
source(A) ::= join(A).
join(A) ::= source(L) join_kind(K) factor(R). { A = build_join(p, L, K, R, NULL); }
join(A) ::= conditioned(A).
conditioned(A) ::= source(L) join_kind(K) factor(R) ON expr(E). { A = build_join(p, L, K, R, E); }
conditioned(A) ::= source(L) join_kind(K) factor(R) USING name_group(U). { A = build_join(p, L, K, R, NULL); A->using = U; }
conditioned(A) ::= conditioned(L) lateral(V). { A = build_lateral(p, L, V); }

%type join_kind {enum ast_join_kind}
join_kind(A) ::= Comma|JOIN. { A = AST_JOIN_INNER; }
join_kind(A) ::= INNER|CROSS JOIN. { A = AST_JOIN_INNER; }
join_kind(A) ::= LEFT outer JOIN. { A = AST_JOIN_LEFT; }
join_kind(A) ::= RIGHT outer JOIN. { A = AST_JOIN_RIGHT; }
join_kind(A) ::= FULL outer JOIN. { A = AST_JOIN_FULL; }
join_kind(A) ::= LEFT SEMI JOIN. { A = AST_JOIN_SEMI; }
join_kind(A) ::= LEFT ANTI JOIN. { A = AST_JOIN_ANTI; }
join_kind(A) ::= ANTI JOIN. { A = AST_JOIN_ANTI; }
%type outer {bool}
outer(A) ::= . { A = false; }
outer(A) ::= OUTER. { A = true; }

factor(A) ::= table_source(A).
factor(A) ::= table_source(A) alias(N). { A->alias = NAME(N).text; }
factor(A) ::= derived(A).
factor(A) ::= derived(A) alias(N) opt_name_group(C). { A->alias = NAME(N).text; A->columns = C; }
factor(A) ::= Open join(B) Close. { A = B; }
factor(A) ::= factor(L) lateral(V). { A = build_lateral(p, L, V); }
derived(A) ::= subquery(Q). [Shortest] { A = build_query_source(p, Q); }
derived(A) ::= TABLE Open values(Q) Close. { A = build_query_source(p, Q); }
table_source(A) ::= table_name(T). { A = build_source(p, AST_SOURCE_TABLE, T.offset); A->table = T; }
table_source(A) ::= table_source(A) TABLESAMPLE(K) Open sample(B) Close. { ONCE(A->sample.kind, K, B->kind); A->sample = *B; }
table_source(A) ::= table_source(A) FOR(K) SYSTEM_VERSION AS OF Number(N). { ONCE(A->as_of_version, K, build_number(p, N)); }
table_source(A) ::= table_source(A) FOR(K) SYSTEM_TIME AS OF operand(E). { ONCE(A->as_of_time, K, E); }

%type sample {struct ast_sample *}
%type bucket_sample {struct ast_sample *}
sample(A) ::= Number(N) PERCENT. { A = build_sample(p, AST_SAMPLE_PERCENT, N); }
sample(A) ::= Number(N) ROWS. { A = build_sample(p, AST_SAMPLE_ROWS, N); }
sample(A) ::= Identifier(N). { A = build_sample(p, AST_SAMPLE_BYTES, N); }
sample(A) ::= bucket_sample(A).
sample(A) ::= bucket_sample(A) ON exprs(E). { A->on = E; }
bucket_sample(A) ::= BUCKET Number(N) OUT OF Number(M). {
    *(A = NEW(ast_sample)) = (struct ast_sample){AST_SAMPLE_BUCKET, N.offset, build_count(p, N), build_count(p, M)};
}

%type laterals {struct ast_source *}
%type lateral {struct ast_source *}
%type lateral_call {struct ast_source *}
laterals(A) ::= . { A = NULL; }
laterals(A) ::= laterals(L) lateral(V). { A = build_lateral(p, L, V); }
lateral(A) ::= lateral_call(A) Identifier(N). { A->alias = NAME(N).text; }
lateral(A) ::= lateral_call(A) Identifier(N) AS names(C). [Shortest] { A->alias = NAME(N).text; A->columns = C; }
lateral_call(A) ::= LATERAL(K) VIEW outer(O) call(C). {
    A = build_source(p, AST_SOURCE_LATERAL, K.offset);
    A->outer = O;
    A->call = C;
}

/* Windows */

%type windows {struct ast_window_list}
%type window_list {struct ast_window_list}
%type named_window {struct ast_window *}
%type window {struct ast_window *}
%type window_base {struct ast_window *}
%type window_rows {struct ast_window *}
windows(A) ::= . { A = NONE(ast_window_list); }
windows(A) ::= WINDOW window_list(B). { A = B; }
window_list(A) ::= named_window(W). { START(A, W); }
window_list(A) ::= window_list(A) Comma named_window(W). { PUSH(A, W); }
named_window(A) ::= Identifier(N) AS window(W). { A = W; A->name = NAME(N).text; }
window(A) ::= Identifier(N). { *(A = NEW(ast_window)) = (struct ast_window){N.offset, .base = NAME(N).text}; }
window(A) ::= Open window_rows(W) Close. { A = W; }
window(A) ::= Open window_rows(W) frame(F) bound(B) Close. { A = W; A->frame = F; A->start = B; A->end.kind = AST_CURRENT_ROW; }
window(A) ::= Open window_rows(W) frame(F) BETWEEN bound(B) AND bound(E) Close. { A = W; A->frame = F; A->start = B; A->end = E; }
window_base(A) ::= . { A = NEW(ast_window); A->offset = p->end; }
window_base(A) ::= Identifier(N). { *(A = NEW(ast_window)) = (struct ast_window){N.offset, .base = NAME(N).text}; }
window_rows(A) ::= window_base(A) window_partition(P) window_order(O). { A->partition_by = P; A->order_by = O; }
window_rows(A) ::= window_base(A) CLUSTER BY keys(P). {
    A->partition_by = P;
    A->order_by = build_ascending(p, P);
}
%type window_partition {struct ast_expr_list}
window_partition(A) ::= . { A = NONE(ast_expr_list); }
window_partition(A) ::= PARTITION|DISTRIBUTE BY keys(E). { A = E; }
%type window_order {struct ast_sort_list}
window_order(A) ::= . { A = NONE(ast_sort_list); }
window_order(A) ::= ORDER|SORT BY order(K). { A = K; }
%type frame {enum ast_frame_kind}
frame(A) ::= ROWS. { A = AST_FRAME_ROWS; }
frame(A) ::= RANGE. { A = AST_FRAME_RANGE; }
%type bound {struct ast_bound}
%type distance {struct ast_expr *}
bound(A) ::= UNBOUNDED PRECEDING. { A = (struct ast_bound){AST_UNBOUNDED_PRECEDING}; }
bound(A) ::= distance(D) PRECEDING. { A = (struct ast_bound){AST_PRECEDING, D}; }
bound(A) ::= CURRENT ROW. { A = (struct ast_bound){AST_CURRENT_ROW}; }
bound(A) ::= distance(D) FOLLOWING. { A = (struct ast_bound){AST_FOLLOWING, D}; }
bound(A) ::= UNBOUNDED FOLLOWING. { A = (struct ast_bound){AST_UNBOUNDED_FOLLOWING}; }
distance(A) ::= Number(N). { A = build_number(p, N); }
distance(A) ::= interval(A).

/* Expressions */

%type exprs {struct ast_expr_list}
exprs(A) ::= expr(E). { START(A, E); }
exprs(A) ::= exprs(A) Comma expr(E). { PUSH(A, E); }

%type expr {struct ast_expr *}
%type not {bool}
not(A) ::= . { A = false; }
not(A) ::= NOT. { A = true; }
expr(A) ::= operand(A).
expr(A) ::= expr(L) OR(K) expr(R). { A = build_chain(p, AST_OR, L, K, R); }
expr(A) ::= expr(L) AND(K) expr(R). { A = build_chain(p, AST_AND, L, K, R); }
expr(A) ::= NOT(K) expr(E). { A = build_call(p, "not", K.offset, E, NULL); }
expr(A) ::= expr(E) IS(K) not(N) NULL|UNKNOWN. { A = build_call(p, N ? "isnotnull" : "isnull", K.offset, E, NULL); }
expr(A) ::= expr(E) IS(K) not(N) TRUE. { A = build_call(p, N ? "isnottrue" : "istrue", K.offset, E, NULL); }
expr(A) ::= expr(E) IS(K) not(N) FALSE. { A = build_call(p, N ? "isnotfalse" : "isfalse", K.offset, E, NULL); }
expr(A) ::= expr(L) IS(K) not(N) DISTINCT FROM expr(R). [Equals] { A = build_not(p, !N, build_call(p, "<=>", K.offset, L, R)); }
expr(A) ::= expr(L) Equals|Equality(K) expr(R). { A = build_operator(p, L, K, R); }
expr(A) ::= expr(L) Less|Greater|OrEqual(K) expr(R). { A = build_operator(p, L, K, R); }
expr(A) ::= expr(L) Equals|Equality(K) quantifier(Q) subquery(R). { A = build_subquery(p, Q, K.offset, L, build_operator_name(p, K), R); }
expr(A) ::= expr(L) Less|Greater|OrEqual(K) quantifier(Q) subquery(R). { A = build_subquery(p, Q, K.offset, L, build_operator_name(p, K), R); }
%type quantifier {enum ast_expr_kind}
quantifier(A) ::= ANY|SOME. { A = AST_ANY; }
quantifier(A) ::= ALL. { A = AST_ALL; }

/* A test is built without its first argument, the value that it tests. */
%type test {struct ast_expr *}
expr(A) ::= expr(E) test(T). [LIKE] { A = build_test(p, E, T); }
expr(A) ::= expr(E) NOT test(T). [LIKE] { A = build_not(p, true, build_test(p, E, T)); }
test(A) ::= LIKE(K) operand(P). { A = build_operator(p, P, K, NULL); }
test(A) ::= RLIKE|REGEXP(K) operand(P). { A = build_operator(p, P, K, NULL); }
test(A) ::= LIKE(K) quantifier(Q) Open exprs(P) Close. {
    A = build_expr(p, AST_CALL, K.offset, NULL, P);
    A->name = Q == AST_ANY ? "likeany" : "likeall";
}
test(A) ::= BETWEEN(K) operand(L) AND operand(H). { A = build_argument(p, build_expr(p, AST_BETWEEN, K.offset, L, NONE(ast_expr_list)), H); }
test(A) ::= IN(K) Open exprs(L) Close. { A = build_expr(p, AST_IN, K.offset, NULL, L); }
test(A) ::= IN(K) subquery(Q). { A = build_subquery(p, AST_ANY, K.offset, NULL, "=", Q); }

%type operand {struct ast_expr *}
operand(A) ::= primary(A).
operand(A) ::= operand(L) Bar(K) operand(R). { A = build_operator(p, L, K, R); }
operand(A) ::= operand(L) Ampersand(K) operand(R). { A = build_operator(p, L, K, R); }
operand(A) ::= operand(L) Concat(K) operand(R). { A = build_chain(p, AST_CALL, L, K, R); }
operand(A) ::= operand(L) Plus|Minus(K) operand(R). { A = build_operator(p, L, K, R); }
operand(A) ::= operand(L) Star|Divide|DIV(K) operand(R). { A = build_operator(p, L, K, R); }
operand(A) ::= operand(L) Caret(K) operand(R). { A = build_operator(p, L, K, R); }
operand(A) ::= Minus(K) operand(E). [Tilde] { A = build_call(p, "negative", K.offset, E, NULL); }
operand(A) ::= Plus(K) operand(E). [Tilde] { A = build_call(p, "positive", K.offset, E, NULL); }
operand(A) ::= Tilde(K) operand(E). { A = build_operator(p, E, K, NULL); }

%type primary {struct ast_expr *}
primary(A) ::= NULL(K). { A = build_literal(p, K.offset, TYPE_VOID, NULL_VALUE); }
primary(A) ::= TRUE(K). { A = build_literal(p, K.offset, TYPE_BOOLEAN, (struct value){.wide = 1}); }
primary(A) ::= FALSE(K). { A = build_literal(p, K.offset, TYPE_BOOLEAN, (struct value){0}); }
primary(A) ::= Number(N). [Shortest] { A = build_number(p, N); }
primary(A) ::= Open Number(N) Close. [Shortest] { A = build_number(p, N); }
primary(A) ::= Open Number(N) Close unit(U). { A = build_interval(p, build_number(p, N), U); }
primary(A) ::= String(T). { A = build_string(p, T); }
primary(A) ::= Identifier(K) String(T). { A = build_typed_string(p, K, T); }
primary(A) ::= interval(A).
primary(A) ::= Identifier(N). { A = build_reference(p, NULL, N); }
primary(A) ::= primary(E) Dot Identifier(N). { A = build_reference(p, E, N); }
primary(A) ::= primary(E) OpenSquare(K) expr(I) CloseSquare. { A = build_call(p, "[]", K.offset, E, I); }
primary(A) ::= Open expr(E) Close. { A = E; }
primary(A) ::= Open(K) expr(E) Comma exprs(R) Close. { A = build_tuple(p, K, E, R); }
primary(A) ::= subquery(Q). [Shortest] { A = build_subquery(p, AST_SUBQUERY, Q->offset, NULL, NULL, Q); }
primary(A) ::= EXISTS(K) subquery(Q). { A = build_subquery(p, AST_EXISTS, K.offset, NULL, NULL, Q); }
primary(A) ::= CAST(K) Open expr(E) AS type(T) cast_format(F) Close. {
    A = build_argument(p, build_expr(p, AST_CAST, K.offset, E, NONE(ast_expr_list)), F);
    A->type = T;
}
%type cast_format {struct ast_expr *}
cast_format(A) ::= . { A = NULL; }
cast_format(A) ::= FORMAT String(T). { A = build_string(p, T); }

%type whens {struct ast_expr_list}
%type else {struct ast_expr *}
primary(A) ::= CASE(K) whens(W) else(E) END. { A = build_argument(p, build_expr(p, AST_CASE, K.offset, NULL, W), E); }
primary(A) ::= CASE(K) expr(V) whens(W) else(E) END. { A = build_argument(p, build_expr(p, AST_SIMPLE_CASE, K.offset, V, W), E); }
whens(A) ::= WHEN expr(C) THEN expr(R). { START(A, C); PUSH(A, R); }
whens(A) ::= whens(A) WHEN expr(C) THEN expr(R). { PUSH(A, C); PUSH(A, R); }
else(A) ::= . { A = build_literal(p, p->end, TYPE_VOID, NULL_VALUE); }
else(A) ::= ELSE expr(E). { A = E; }

%type interval {struct ast_expr *}
%type plain_interval {struct ast_expr *}
%type unit {const char *}
interval(A) ::= plain_interval(A).
interval(A) ::= INTERVAL plain_interval(B). { A = B; }
interval(A) ::= INTERVAL Minus(K) plain_interval(B). { A = build_call(p, "negative", K.offset, B, NULL); }
interval(A) ::= INTERVAL Open expr(E) Close unit(U). { A = build_interval(p, E, U); }
plain_interval(A) ::= Number(N) unit(U). { A = build_interval(p, build_number(p, N), U); }
plain_interval(A) ::= String(T) unit(U). { A = build_interval(p, build_string(p, T), U); }
plain_interval(A) ::= String(T) YEAR|YEARS TO MONTH|MONTHS. { A = build_interval_range(p, T, TYPE_INTERVAL_YEAR_MONTH); }
plain_interval(A) ::= String(T) DAY|DAYS TO SECOND|SECONDS. { A = build_interval_range(p, T, TYPE_INTERVAL_DAY_TIME); }
unit(A) ::= YEAR|YEARS. [Shortest] { A = "year"; }
unit(A) ::= MONTH|MONTHS. { A = "month"; }
unit(A) ::= DAY|DAYS. [Shortest] { A = "day"; }
unit(A) ::= HOUR|HOURS. { A = "hour"; }
unit(A) ::= MINUTE|MINUTES. { A = "minute"; }
unit(A) ::= SECOND|SECONDS. { A = "second"; }

%type call {struct ast_expr *}
%type treated_call {struct ast_expr *}
%type arguments {struct ast_expr_list}
%type argument {struct ast_expr *}
%type ignore_nulls {bool}
primary(A) ::= treated_call(A).
primary(A) ::= treated_call(C) OVER window(W). { A = build_over(p, C, W); }
treated_call(A) ::= call(A). [Shortest]
treated_call(A) ::= call(A) ignore_nulls(I). { A->ignore_nulls = I; }
treated_call(A) ::= call(A) WITHIN GROUP Open ORDER BY sort_keys(K) Close. {
    A->within_group = K;
    parser_nest(p, &A->depth, deepest_key(K), A->offset);
}
call(A) ::= Identifier(N) Open Close. { A = build_function(p, N, NONE(ast_expr_list)); }
call(A) ::= Identifier(N) Open arguments(L) Close. { A = build_function(p, N, L); }
call(A) ::= Identifier(N) Open arguments(L) ignore_nulls(I) Close. { A = build_function(p, N, L); A->ignore_nulls = I; }
call(A) ::= Identifier(N) Open ALL arguments(L) Close. { A = build_function(p, N, L); }
call(A) ::= Identifier(N) Open DISTINCT arguments(L) Close. {
    A = build_expr(p, AST_CALL, N.offset, NULL, L);
    A->name = NAME(N).text;
    A->distinct = true;
}
ignore_nulls(A) ::= IGNORE NULLS. { A = true; }
ignore_nulls(A) ::= RESPECT NULLS. { A = false; }
arguments(A) ::= argument(E). { START(A, E); }
arguments(A) ::= arguments(A) Comma argument(E). { PUSH(A, E); }
argument(A) ::= expr(A).
argument(A) ::= Star(K). { A = build_star(p, NULL, K); }
argument(A) ::= primary(T) Dot Star(K). { A = build_star(p, T, K); }

%type trim_side {const char *}
primary(A) ::= Identifier(N) Open expr(X) FROM expr(Y) Close. { A = build_from_call(p, N, X, Y); }
primary(A) ::= Identifier(N) Open expr(X) FROM expr(Y) FOR expr(Z) Close. { A = build_argument(p, build_from_call(p, N, X, Y), Z); }
primary(A) ::= Identifier(N) Open trim_side(F) FROM expr(T) Close. { A = build_trim(p, N, F, NULL, T); }
primary(A) ::= Identifier(N) Open trim_side(F) expr(C) FROM expr(T) Close. { A = build_trim(p, N, F, C, T); }
primary(A) ::= Identifier(N) Open expr(T) TO Identifier(U) Close. { A = build_floor(p, N, T, U); }
trim_side(A) ::= LEADING. { A = "ltrim"; }
trim_side(A) ::= TRAILING. { A = "rtrim"; }
trim_side(A) ::= BOTH. { A = "trim"; }
