import os

from harness import HIVEFS, ROOT, run


def test_quickstart_runs_the_profit_job_and_can_be_run_again(tmp_path):
    example = tmp_path / "an example"
    try:
        for _ in range(2):
            shown = run(ROOT / "tools" / "quickstart", example, env={**os.environ, "HIVEFS": str(HIVEFS)}).stdout
            assert "tea\t4\t9.60\tOSLO\t20240301\n" in shown
            assert len((example / "wh" / "profit" / ".all.tsv").read_text().splitlines()) == 8
    finally:
        run(HIVEFS, "unmount", example / "wh", check=False)
