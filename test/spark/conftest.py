import json
import re
import subprocess
import time
import urllib.request

import pytest
from spark_home import SPARK_HOME, spark_environment

SMALL_JOBS = "SET spark.sql.shuffle.partitions=3; SET spark.ui.enabled=false;"


def eventually(probe, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return found


class Cluster:
    """A standalone master and two workers on loopback."""

    eventually = staticmethod(eventually)

    def __init__(self, directory):
        self.directory = directory
        self.processes = []

    def spawn(self, name, role, *arguments):
        with (self.directory / f"{name}.log").open("w") as log:
            command = [SPARK_HOME / "bin/spark-class", f"org.apache.spark.deploy.{role}", "--host", "127.0.0.1"]
            command += ["--port", "0", "--webui-port", "0", *arguments]
            self.processes.append(subprocess.Popen(command, env=spark_environment(), stdout=log, stderr=log))

    def announced(self, pattern):
        return eventually(lambda: re.search(pattern, (self.directory / "master.log").read_text()))[1]

    def start(self):
        self.spawn("master", "master.Master")
        url = self.announced(r"Starting Spark master at (spark://\S+)\n")
        for name in ("one", "two"):
            self.spawn(name, "worker.Worker", "-c", "1", "-m", "1g", "-d", self.directory / name, url)
        self.page = self.announced(r"Bound MasterWebUI .* started at (http://\S+)\n")
        self.settings = f"SET hive.execution.engine=spark; SET spark.master={url}; {SMALL_JOBS}"
        eventually(lambda: self.state()["aliveworkers"] == 2)

    def state(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{self.page}/json/") as answer:
            return json.load(answer)

    def stop(self):
        for process in reversed(self.processes):
            process.terminate()
        for process in self.processes:
            process.wait()


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        started.start()
        yield started
    finally:
        started.stop()


@pytest.fixture
def local_spark():
    """The settings that choose a Spark without a cluster."""
    return f"SET hive.execution.engine=spark; SET spark.master=local[2]; {SMALL_JOBS}"
