import rescorer
from rescorer.plugin_api import Application, PairTask, Scorer, TaskData


class Capitals(Application):
    """Restores capital letters."""

    task = "capitals"
    refusal_of_lists = "This application restores capitals. Use `rescorer capitals`."

    def metric(self, language: str) -> str:
        return "wer"


class CapitalsTask(PairTask):
    def read(self, data: TaskData, part: str) -> list[tuple[str, str]]:
        """Any clean text is a test set: its lines in lower case are the inputs."""
        return [(line.lower(), line) for line in data.lines(part)]

    def answers(self, model: Scorer) -> list[str]:
        return list(rescorer.restore_capitals(self.inputs, model))
