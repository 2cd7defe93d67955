#include "query/session/run.h"
#include "query/spark/spark.h"

int run_jobs(struct run *run, struct execute_job *jobs, size_t count, struct error *err) {
    struct session *session = run->session;
    struct execute_options options = {
        .settings = &session->settings,
        .spill_directory = arena_printf(run->arena, "%s/" WAREHOUSE_STATE, warehouse_path(session->options.warehouse)),
        .script_directory = session->added_directory ? session->added_directory : session->options.directory,
        .script_directory_on_path = session->added_directory != NULL,
        .monitor = &session->monitor,
    };
    if (!setting_is(session, "hive.execution.engine", "spark") || run->statement->kind == AST_ANALYZE)
        return execute_jobs(jobs, count, &options, err);
    struct spark_options spark = {options, arena_printf(run->arena, "%s/spark", options.spill_directory),
                                  run->environment.strict};
    return spark_execute_jobs(jobs, count, &spark, err);
}

int run_select(struct run *run, struct error *err) {
    struct bound_query query;
    TRY(bind_query(&run->binding, run->statement->query, &query, err));
    query.sink_takes_text = run->session->output->takes_text;
    TRY(bind_finish(&run->binding, &query, 1, err));
    if (run->statement->explain) {
        explain_query(run, &query);
        return 0;
    }
    struct row_sink *sink = result_begin(run, (struct result_shape){.columns = query.columns}, &query.origins);
    struct execute_job job = {query.plan, sink};
    TRY(run_jobs(run, &job, 1, err));
    run->counts_rows = true;
    run->rows = job.rows;
    return result_end(run, sink, err);
}
