/* The functions that Spark can compute as Hive does, and how to ask it. Any other is refused. */
#include "codec/value/time/zone.h"
#include "query/spark/script_internal.h"

/* These have the same name, arguments and meaning there. */
static const char alike[] =
    "abs array atan avg bin bround cbrt ceil collect_list collect_set concat concat_ws cos cosh count covar_pop "
    "covar_samp crc32 cume_dist datediff dayofweek degrees dense_rank exp explode find_in_set first_value floor "
    "from_utc_timestamp get_json_object hex initcap inline instr isnotnull isnull json_tuple last_day last_value "
    "length levenshtein ln locate log log10 log2 lower map max md5 min months_between negative octet_length "
    "percent_rank percentile posexplode positive power quarter radians rand rank regexp_extract regexp_replace "
    "repeat replace reverse round row_number sha1 sha2 shiftleft shiftright shiftrightunsigned sign sin sinh "
    "sort_array space split stddev_samp struct substring_index sum tan tanh to_date to_utc_timestamp translate "
    "upper uuid var_samp weekofyear";

#define ANY_KIND TYPE_KIND_COUNT
#define CLOCK_FIELD(name)                                                                                              \
    { name, 1, ANY_KIND, name "(try_cast($1 AS timestamp))" }
#define OPERATOR(name)                                                                                                 \
    { name, 2, ANY_KIND, "$1 " name " $2" }
#define SHIFTED(name)                                                                                                  \
    {name, 1, ANY_KIND, "$N($1)$@"}, {name, 2, ANY_KIND, "$N($1, CAST($2 AS int))$@"}, {                               \
        name, 3, ANY_KIND, "$N($1, CAST($2 AS int), $3)$@"                                                             \
    }
#define FROM_UNIX "date_format(from_utc_timestamp(timestamp_seconds($1), $Z), "

/* $1 to $9 are arguments and $* all of them, $N is the function's name, $@ its FILTER or OVER clause, and $Z the
 * session's time zone. The first row that fits is used. */
static const struct spelling {
    const char *name;
    size_t arg_count;     /* or 0 for any */
    enum type_kind first; /* the first argument's */
    const char *template;
} spellings[] = {
    {"+", 2, TYPE_DECIMAL, "try_add($*)"},
    {"-", 2, TYPE_DECIMAL, "try_subtract($*)"},
    {"*", 2, TYPE_DECIMAL, "try_multiply($*)"},
    OPERATOR("+"),
    OPERATOR("-"),
    OPERATOR("*"),
    OPERATOR("&"),
    OPERATOR("|"),
    OPERATOR("^"),
    OPERATOR("="),
    OPERATOR("!="),
    OPERATOR("<"),
    OPERATOR("<="),
    OPERATOR(">"),
    OPERATOR(">="),
    OPERATOR("<=>"),
    OPERATOR("like"),
    OPERATOR("rlike"),
    {"/", 2, ANY_KIND, "try_divide($*)"},
    {"div", 2, ANY_KIND, "$1 div nullif($2, 0)"},
    {"%", 2, ANY_KIND, "$1 % nullif($2, 0)"},
    {"pmod", 2, ANY_KIND, "($1 % nullif($2, 0) + $2) % nullif($2, 0)"},
    {"~", 1, ANY_KIND, "~ $1"},
    {"not", 1, ANY_KIND, "NOT $1"},
    {"istrue", 1, ANY_KIND, "$1 IS TRUE"},
    {"isnottrue", 1, ANY_KIND, "$1 IS NOT TRUE"},
    {"isfalse", 1, ANY_KIND, "$1 IS FALSE"},
    {"isnotfalse", 1, ANY_KIND, "$1 IS NOT FALSE"},
    {"greatest", 0, ANY_KIND, "IF(exists(array($*), x -> x IS NULL), NULL, greatest($*))"},
    {"least", 0, ANY_KIND, "IF(exists(array($*), x -> x IS NULL), NULL, least($*))"},
    {"sqrt", 1, ANY_KIND, "IF($1 < 0, NULL, sqrt($1))"},
    {"asin", 1, ANY_KIND, "IF(abs($1) > 1, NULL, asin($1))"},
    {"acos", 1, ANY_KIND, "IF(abs($1) > 1, NULL, acos($1))"},
    {"str_to_map", 0, ANY_KIND, "coalesce(str_to_map($*), map())"},
    {"date_format", 2, ANY_KIND, "date_format(from_utc_timestamp(to_utc_timestamp($1, $Z), $Z), $2)"},
    {"index", 2, TYPE_ARRAY, "get($1, try_cast($2 AS int))"},
    {"index", 2, TYPE_MAP, "try_element_at($*)"},
    {"size", 1, ANY_KIND, "coalesce(size($1), -1)"},
    {"map_keys", 1, ANY_KIND, "coalesce(map_keys($1), array())"},
    {"map_values", 1, ANY_KIND, "coalesce(map_values($1), array())"},
    {"array_contains", 2, ANY_KIND, "array_contains($*) IS TRUE"},
    {"substr", 0, ANY_KIND, "IF($2 < -length($1), substr($1, 1, 0), substr($*))"},
    {"trim", 1, ANY_KIND, "trim($1)"},
    {"ltrim", 1, ANY_KIND, "ltrim($1)"},
    {"rtrim", 1, ANY_KIND, "rtrim($1)"},
    {"lpad", 3, ANY_KIND, "IF($2 < 0 OR $3 = '' AND $2 > length($1), NULL, lpad($*))"},
    {"rpad", 3, ANY_KIND, "IF($2 < 0 OR $3 = '' AND $2 > length($1), NULL, rpad($*))"},
    CLOCK_FIELD("year"),
    CLOCK_FIELD("month"),
    CLOCK_FIELD("day"),
    CLOCK_FIELD("hour"),
    CLOCK_FIELD("minute"),
    CLOCK_FIELD("second"),
    {"date_add", 2, ANY_KIND, "date_add($1, CAST($2 AS int))"},
    {"date_sub", 2, ANY_KIND, "date_sub($1, CAST($2 AS int))"},
    {"from_unixtime", 1, ANY_KIND, FROM_UNIX "'yyyy-MM-dd HH:mm:ss')"},
    {"from_unixtime", 2, ANY_KIND, FROM_UNIX "$2)"},
    {"unix_timestamp", 2, TYPE_STRING, "unix_seconds(to_utc_timestamp(try_to_timestamp($*), $Z))"},
    {"unix_timestamp", 1, TYPE_STRING,
     "unix_seconds(to_utc_timestamp(try_to_timestamp($1, 'yyyy-MM-dd HH:mm:ss'), $Z))"},
    {"unix_timestamp", 0, TYPE_TIMESTAMP, "unix_seconds(to_utc_timestamp($1, $Z))"},
    {"$sum0", 1, ANY_KIND, "coalesce(sum($1)$@, 0)"},
    {"count_distinct", 1, ANY_KIND, "count(DISTINCT $1)$@"},
    {"variance", 1, ANY_KIND, "var_pop($1)$@"},
    {"stddev", 1, ANY_KIND, "stddev_pop($1)$@"},
    {"ntile", 1, ANY_KIND, "ntile(CAST($1 AS int))$@"},
    SHIFTED("lag"),
    SHIFTED("lead"),
};

static const char *template_for(const char *name, struct expr_list args) {
    for (const struct spelling *row = spellings; row < spellings + COUNT_OF(spellings); row++)
        if (strcmp(row->name, name) == 0 && args.count && (!row->arg_count || row->arg_count == args.count) &&
            (row->first == ANY_KIND || row->first == args.items[0]->type->kind))
            return row->template;
    if (strcmp(name, "count") == 0 && !args.count)
        return "count(1)$@";
    for (struct slice rest = slice_of(alike), word; slice_next_piece(&rest, ' ', &word);)
        if (slice_is_word(word, name))
            return "$N($*)$@";
    return NULL;
}

/* Spark's own zone is UTC, as a TIMESTAMP has none. */
static void put_session_zone(struct script *script) {
    const struct zone *zone = NULL;
    if (!script->code)
        script->code = zone_load_local(script->options->engine.settings, &zone, script->err);
    if (!script->code)
        put(script, "%q", slice_of(zone_name(zone)));
}

static void put_template(struct script *script, const char *template, const char *name, struct expr_list args,
                         const struct call_suffix *suffix) {
    for (const char *at = template; *at; at++) {
        if (*at != '$')
            buffer_append_byte(script->out, *at);
        else if (*++at == '*')
            put(script, "%E", &args);
        else if (*at == 'N')
            put(script, "%s", name);
        else if (*at == 'Z')
            put_session_zone(script);
        else if (*at != '@')
            put(script, "%e", args.items[*at - '1']);
        else if (suffix)
            suffix->put(script, suffix->subject);
    }
}

static void put_uncast_call(struct script *script, const struct bound_function *function, struct expr_list args,
                            const struct call_suffix *suffix) {
    const char *template = template_for(function->name, args);
    if (template) {
        put_template(script, template, function->name, args, suffix);
    } else if (strcmp(function->name, ".") == 0) {
        put(script, "(%e)._col%d", args.items[0], (int64_t)function->variant);
    } else if (strcmp(function->name, "named_struct") == 0) {
        for (size_t i = 1; i < args.count; i += 2)
            put(script, i == 1 ? "struct(%e" : ", %e", args.items[i]);
        put(script, ")");
    } else {
        refuse(script, arena_printf(script->arena, "the function %s", function->name));
    }
}

void put_call(struct script *script, const struct bound_function *function, struct expr_list args,
              const struct call_suffix *suffix) {
    bool has_one_value = function->kind != FUNCTION_TABLE;
    put(script, has_one_value ? "CAST((" : "");
    put_uncast_call(script, function, args, suffix);
    put(script, has_one_value ? ") AS %t)" : "", function->type);
}
