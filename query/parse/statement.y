/* Statements, starting with those on databases */

statement ::= USE name. { S->kind = AST_USE; }
statement ::= CREATE DATABASE|SCHEMA if_not_exists name database_clauses. { S->kind = AST_CREATE_DATABASE; }
database_clauses ::= .
database_clauses ::= database_clauses COMMENT(K) String(T). { ONCE(S->comment, K, TEXT(T)); }
database_clauses ::= database_clauses LOCATION|MANAGEDLOCATION String(T). { S->location = TEXT(T); }
database_clauses ::= database_clauses WITH DBPROPERTIES properties(P). {
    properties_set_all(p->arena, &S->properties, &P);
}
statement ::= ALTER DATABASE|SCHEMA name SET DBPROPERTIES properties(P). {
    S->kind = AST_ALTER_DATABASE;
    S->properties = P;
}
statement ::= ALTER DATABASE|SCHEMA name SET LOCATION|MANAGEDLOCATION String(T). {
    S->kind = AST_ALTER_DATABASE;
    S->location = TEXT(T);
}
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
table_clause ::= skew.
table_clause ::= row_format(F). { ONCE(S->row_format, ((struct token){F->offset, SLICE("ROW FORMAT")}), F); }
table_clause ::= STORED(K) AS file_format(F). {
    if (strcmp(F->format, "directories") != 0) /* which belongs to SKEWED BY */
        ONCE(S->storage, K, F);
}
table_clause ::= STORED(K) BY String(H) serde_properties(P). {
    ONCE(S->storage, K, NEW(ast_storage));
    *S->storage = (struct ast_storage){.offset = H.offset, .handler = TEXT(H), .serde_properties = P};
}
table_clause ::= LOCATION(K) String(T). { ONCE(S->location, K, TEXT(T)); }
table_clause ::= TBLPROPERTIES properties(P). { properties_set_all(p->arena, &S->properties, &P); }

skew ::= SKEWED BY name_group ON Open exprs Close. /* a hint to Hive's joins */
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
alteration ::= SET FILEFORMAT file_format(F) SERDE(K) String(C). {
    S->kind = AST_SET_FILE_FORMAT;
    S->storage = F;
    *(S->row_format = NEW(ast_row_format)) = (struct ast_row_format){K.offset, TEXT(C)};
}
alteration ::= SET LOCATION String(T). { S->kind = AST_SET_LOCATION; S->location = TEXT(T); }
alteration ::= buckets. { S->kind = AST_SET_BUCKETS; }
alteration ::= NOT CLUSTERED. { S->kind = AST_SET_BUCKETS; }
alteration ::= ADD COLUMNS column_group(C) cascade. { S->kind = AST_ADD_COLUMNS; S->columns = C; }
alteration ::= REPLACE COLUMNS column_group(C) cascade. { S->kind = AST_REPLACE_COLUMNS; S->columns = C; }
alteration ::= CHANGE opt_column name Identifier(N) type(T) constraints(K) comment(C) column_place cascade. {
    S->kind = AST_CHANGE_COLUMN;
    PUSH(S->columns, (struct ast_column){NAME(N), T, C, K.not_null, K.default_text});
}
opt_column ::= .
opt_column ::= COLUMN.
column_place ::= .
column_place ::= FIRST. { S->first = true; }
column_place ::= AFTER Identifier(N). { S->after = NAME(N); }
statement ::= ALTER TABLE table PARTITION COLUMN Open column(C) Close. {
    S->kind = AST_CHANGE_KEY;
    PUSH(S->columns, C);
}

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
alteration ::= EXCHANGE partition(P) WITH TABLE table_name(T). {
    S->kind = AST_EXCHANGE_PARTITION;
    S->partition = P;
    S->other = T;
}
alteration ::= RECOVER PARTITIONS. { S->kind = AST_REPAIR; S->add_missing = true; }
alteration ::= TOUCH opt_partition(P). { S->kind = AST_TOUCH; S->partition = P; }
alteration ::= unkept. { S->kind = AST_TOUCH; }
unkept ::= skew.
unkept ::= NOT SKEWED.
unkept ::= ADD CONSTRAINT Identifier table_constraint.
unkept ::= UPDATE COLUMNS cascade.
unkept ::= UPDATE STATISTICS SET properties.
unkept ::= UPDATE STATISTICS FOR COLUMN Identifier SET properties.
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
statement ::= SHOW EXTENDED TABLES in_database pattern. { S->kind = AST_SHOW_TABLES; S->detail = AST_EXTENDED; }
statement ::= SHOW VIEWS in_database pattern. { S->kind = AST_SHOW_VIEWS; }
statement ::= SHOW TABLE EXTENDED in_database LIKE pattern_text opt_partition(P). {
    S->kind = AST_SHOW_TABLE_STATUS;
    S->partition = P;
}
statement ::= SHOW sorted COLUMNS IN|FROM table in_database pattern. {
    S->kind = AST_SHOW_COLUMNS;
    if (S->name.text)
        ONCE(S->table.database, ((struct token){S->name.offset, SLICE("the database")}), S->name.text);
}
statement ::= SHOW PARTITIONS table_part where(W) ordering(O). {
    S->kind = AST_SHOW_PARTITIONS;
    S->expr = W;
    S->ordering = *O;
}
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
column_path ::= Identifier(N). { PUSH(S->columns, (struct ast_column){NAME(N)}); }
column_path ::= column_path Dot Identifier(N). { PUSH(S->columns, (struct ast_column){NAME(N)}); }
statement ::= DESCRIBE|DESC FUNCTION function_name. { S->kind = AST_DESCRIBE_FUNCTION; }
statement ::= DESCRIBE|DESC FUNCTION EXTENDED function_name. {
    S->kind = AST_DESCRIBE_FUNCTION;
    S->detail = AST_EXTENDED;
}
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
target(A) ::= INSERT(K) OVERWRITE TABLE table_target(B). {
    A = B;
    A->offset = K.offset;
    A->kind = AST_INSERT_OVERWRITE;
}
target(A) ::= INSERT(K) OVERWRITE local(L) DIRECTORY String(D) opt_row_format(R) opt_stored(F). {
    *(A = NEW(ast_insert)) = (struct ast_insert){AST_INSERT_DIRECTORY, K.offset, .directory = TEXT(D), .local = L,
                                                 .row_format = R, .storage = F};
}
table_target(A) ::= table_name(T) opt_partition(P). {
    *(A = NEW(ast_insert)) = (struct ast_insert){.table = T, .partition = P};
}
table_target(A) ::= table_name(T) partition(P) IF NOT EXISTS. {
    *(A = NEW(ast_insert)) = (struct ast_insert){.table = T, .partition = P, .if_not_exists = true};
}
opt_table ::= .
opt_table ::= TABLE.
%type opt_stored {struct ast_storage *}
opt_stored(A) ::= . { A = NULL; }
opt_stored(A) ::= STORED AS file_format(B). { A = B; }
