"""Corrects and checks spelling in context. See docs/correcting.md and docs/checking.md."""

from rescorer import hookimpl
from rescorer_plugins import inside


@hookimpl
def rescorer_applications() -> dict[str, str]:
    return inside(
        __name__, {"spelling": "applications:Spelling", "homophones": "applications:Homophones"}
    )


@hookimpl
def rescorer_commands() -> dict[str, str]:
    return inside(
        __name__,
        {
            "correct": "commands.correcting:correct",
            "check": "commands.checking:check",
            "lsp": "commands.serving:lsp",
            "ispell": "commands.serving:ispell",
            "serve": "commands.serving:serve",
        },
    )


@hookimpl
def rescorer_functions() -> dict[str, str]:
    return inside(
        __name__,
        {
            "correct": "api:correct",
            "check": "api:check",
            "train_context": "context_training:train_context",
        },
    )


@hookimpl
def rescorer_tasks() -> dict[str, str]:
    return inside(__name__, {"correction": "task:CorrectionTask"})


@hookimpl
def rescorer_tuners() -> dict[str, str]:
    return inside(__name__, {"correction": "tuner:fit_corrector"})


@hookimpl
def rescorer_metrics() -> dict[str, str]:
    return inside(__name__, {"f1": "correction.metrics:F1"})


@hookimpl
def rescorer_models() -> dict[str, str]:
    return inside(__name__, {"context": "noisy_channel.context.source:ContextFile"})


@hookimpl
def rescorer_warm_ups() -> dict[str, str]:
    return inside(__name__, {"correct": "api:warm_up"})


@hookimpl
def rescorer_contract_tests() -> dict[str, str]:
    return inside(__name__, {"correction": "testing:check_correction"})


@hookimpl
def rescorer_markups() -> dict[str, str]:
    return inside(
        __name__,
        {
            "markdown": "markup.markdown:Markdown",
            "mdx": "markup.markdown:Mdx",
            "rst": "markup.rst:ReStructuredText",
            "latex": "markup.latex:Latex",
            "html": "markup.html:Html",
            "template": "markup.html:Template",
            "asciidoc": "markup.asciidoc:AsciiDoc",
            "yaml": "markup.settings_files:Yaml",
            "toml": "markup.settings_files:Toml",
            "commit-message": "markup.commit_message:CommitMessage",
            "notebook": "markup.notebook:Notebook",
            "python": "markup.programs:Python",
            "javascript": "markup.programs:JavaScript",
            "typescript": "markup.programs:TypeScript",
            "tsx": "markup.programs:Tsx",
            "go": "markup.programs:Go",
            "rust": "markup.programs:Rust",
            "c": "markup.programs:C",
            "cpp": "markup.programs:Cpp",
            "java": "markup.programs:Java",
            "shell": "markup.programs:Shell",
        },
    )
