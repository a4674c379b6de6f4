"""How each tool names the columns of its export."""

import re
from typing import NamedTuple

_NOTHING = r"(?!)"


class Tool(NamedTuple):
    """Each pattern matches a whole name. What a tool does not mark is found as in any table."""

    name: str
    signs: tuple[str, ...]  # All of these match some column.
    bookkeeping: str = _NOTHING
    inputs: str = _NOTHING
    outputs: str = _NOTHING
    objective: str = _NOTHING  # The outputs that the tool optimises.
    status: str = _NOTHING  # The column that says how a run ended.
    failure: str = _NOTHING  # The column that is filled where a run failed.
    maximize: bool = False  # Whether it always maximises its objective.
    first_is_objective: bool = False  # Of several outputs.
    is_sorted: bool = False  # Inputs come in alphabetical order, and then outputs do.

    @property
    def marks_inputs(self) -> bool:
        return self.inputs != _NOTHING

    @property
    def is_tuner(self) -> bool:
        """Whether it logs any setting of a program: fixed ones, text, and None as a blank."""
        return self.marks_inputs or self.status != _NOTHING


TOOLS = (
    # Study.trials_dataframe()
    Tool(
        "Optuna",
        signs=(r"params_.+", r"number|values?(?:_.+)?|datetime_start|state"),
        bookkeeping=r"number|datetime_\w+|duration|(?:system_attrs|distributions)_.+",
        inputs=r"params_.+",
        objective=r"values?(?:_.+)?",
        status="state",
    ),
    # cv_results_. Every scorer is "higher is better", and a halving search varies n_resources.
    Tool(
        "scikit-learn",
        signs=(r"param_.+", r"mean_test_.+"),
        bookkeeping=r"params|iter|(?:mean|std)_(?:fit|score)_time|(?:split\d+|std|rank)_t.+",
        inputs=r"param_.+|n_resources",
        objective=r"mean_test_.+",
        maximize=True,
    ),
    # search_runs(), and mlflow experiments csv
    Tool(
        "MLflow",
        signs=(r"params\..+", r"metrics\..+"),
        bookkeeping=r"run_id|experiment_id|artifact_uri|(?:start|end)_time|tags\..+"
        r"|metrics\.system/.+",
        inputs=r"params\..+",
        objective=r"metrics\..+",
        status="status",
    ),
    # The download of its web page
    Tool(
        "MLflow",
        signs=("Run ID", "Source Type"),
        bookkeeping=r"Start Time|Duration|Run ID|Name|Source (?:Type|Name)|User",
        status="Status",
        is_sorted=True,
    ),
    # The download of its runs table
    Tool(
        "Weights & Biases",
        signs=("Name", r"Created|Sweep", r"Runtime|Sweep|State"),
        bookkeeping=r"Name|Agent|Notes|User|Tags|Created|Updated|Runtime|Sweep|ID|Group|Job Type"
        r"|End Time|Hostname|Description|Commit|GitHub|GPU (?:Count|Type)|_.+",
        status="State",
        is_sorted=True,
    ),
    # A table of run.config and run.summary, from its API
    Tool(
        "Weights & Biases",
        signs=(r"_runtime|_wandb.*", r"_step|_timestamp"),
        bookkeeping=r"name|id|_.+",
        status="state",
    ),
    # ResultGrid.get_dataframe()
    Tool(
        "Ray Tune",
        signs=(r"config[/.].+", r"trial_id|training_iteration|time_total_s|logdir"),
        bookkeeping=r"(?:trial|experiment)_id|experiment_tag|training_iteration|done|date|timestamp"
        r"|time_(?:this_iter|total)_s|\w+_since_restore|(?:timesteps|episodes)_(?:total|this_iter)"
        r"|pid|hostname|node_ip|logdir|checkpoint_dir_name|should_checkpoint|warmup_time",
        inputs=r"config[/.].+",
    ),
    # tabular_data: variables and then responses, which have these names unless they were given any.
    Tool(
        "Dakota",
        signs=(r"%eval_id",),
        bookkeeping=r"%eval_id|interface",
        outputs=r"(?:response_fn|least_sq_term|nln_(?:in)?eq_con)_\d+",
        objective=r"obj_fn(?:_\d+)?",
    ),
    # Workbench's design points: input parameters and then output parameters.
    Tool(
        "Ansys",
        signs=("Name", r"P\d+(?: - .+)?"),
        bookkeeping=r"Name|Update Order|Retain(?:ed Data)?|Note",
    ),
    # landform export: inputs and then outputs.
    Tool(
        "landform",
        signs=("purpose", "seconds", "failure", "log"),
        bookkeeping=r"purpose|seconds|log",
        failure="failure",
        first_is_objective=True,
    ),
)


def recognise(names: list[str]) -> Tool | None:
    """The tool that wrote columns of these names."""
    return next((tool for tool in TOOLS if all(matching(s, names) for s in tool.signs)), None)


def matching(pattern: str, names: list[str]) -> list[str]:
    """A pattern in lower case also matches a name that was retyped, as `Params Rate`."""
    matches = re.compile(pattern).fullmatch
    return [name for name in names if matches(name) or matches(name.lower().replace(" ", "_"))]
