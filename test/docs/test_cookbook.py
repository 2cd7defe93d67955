import os

from harness import HIVEFS, ROOT, run


def test_the_cookbook_prints_what_it_says(tmp_path):
    lines = (ROOT / "man" / "hivefs-cookbook.7.md").read_text().splitlines()
    script = [line.removeprefix("    ") for line in lines if line.startswith("    ")]
    expected = [line.removeprefix("#> ") for line in script if line.startswith("#> ")]
    environment = {**os.environ, "PATH": f"{HIVEFS.parent}:{os.environ['PATH']}"}
    try:
        done = run("bash", "-eo", "pipefail", "-c", "\n".join(script), cwd=tmp_path, env=environment)
        assert done.stdout.splitlines() == expected
    finally:
        run(HIVEFS, "unmount", tmp_path / "wh", check=False)
