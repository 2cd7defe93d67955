import os
import re

from harness import HIVEFS, ROOT, run


def test_the_readme_example_runs_as_written(tmp_path):
    example = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    for city, rows in {"OSLO": "1\ttea\t2.5\n2\tjam\t4\n3\ttea\t3\n", "LIMA": "4\ttea\t1.25\n"}.items():
        (tmp_path / "exports" / f"city={city}").mkdir(parents=True)
        (tmp_path / "exports" / f"city={city}" / "day-1.tsv").write_text(rows)
    environment = {**os.environ, "HOME": str(tmp_path), "PATH": f"{HIVEFS.parent}:{os.environ['PATH']}"}
    try:
        printed = run("bash", "-ec", example, cwd=tmp_path, env=environment).stdout
    finally:
        run(HIVEFS, "unmount", tmp_path / "wh", check=False)
    assert printed.splitlines() == ["2", "city,total", "LIMA,1.25", "OSLO,9.5"]


def test_links_between_documents_lead_somewhere():
    documents = [*ROOT.glob("*.md"), *ROOT.glob("[!b]*/*/README.md")]
    links = [(page, link) for page in documents for link in re.findall(r"\]\(([^):#]+)\)", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
