"""What `--help` prints."""

OVERVIEW = """\
mnam: regression that you can read, with honest uncertainty.

  mnam fit data.path=houses.csv data.target=price out=houses    Learn a model, and write a report on it
  mnam predict run=houses data.path=new.csv out=scored          Predict new rows with that model
  mnam evaluate data=california model=mnam k=4                  Cross-validate, or with -m run a sweep
  mnam table DIR                                                Compare the runs in a folder
  mnam dashboard project=NAME                                   Make a W&B dashboard for logger=wandb runs

Settings are written key=value. `mnam VERB --help` explains each verb.
"""

_DATA = """\
Your own table (CSV, TSV, Excel, Parquet, Feather or JSON lines):
  data.path=FILE data.target=COLUMN    The file, and the column to predict
  data.drop=a,b  data.features=a,b     Columns to leave out, or the only ones to use
  data.categorical=a,b                 Codes and labels, each taken as written
  data.numeric=a,b                     Numbers, without marks such as < and *
  data.missing=-999                    Codes for a missing value
  data.header=false  data.sheet=NAME   A file without a header has columns c0, c1, ...
  data.header_line=3                   The header's line, if the run picks the wrong one
  data.weight=  data.id=               A column of row weights; one to copy into the results
  data.exposure=                       For counts and amounts: a column that the mean is proportional to
  data.group=  data.time=              Keep a group's rows together, or rows in time order, when testing
Or a named one: data=california, synthetic, fico, bike, mimic, acs_income, acs_travel, ...

The model (default first):
  model=mnam|pnam|nam                  Several modes, one mode, or the mean alone
  family=auto|gaussian|lognormal       A mode's distribution. For counts, poisson or negative_binomial
  k=auto|NUMBER                        How many modes
  predictor=glassbox|ensemble          One readable model, or the pool of members=20 that it imitates
  regularizer=default|concurvity       The second stops correlated features from cancelling each other
  periodic=date:24h,date:7d            Seasonal terms, as column:period[:order]
  experiment=accurate                  Train for longer
  by=COLUMN                            Break the held-out results down by a column
"""

_COMMON = """\
  out=FOLDER                           Where results go (default: a new folder under runs/). The same
                                       command continues there; a different one needs overwrite=true
  config=FILE                          Start from a saved config.yaml

`--cfg job` prints every setting with its value, and `--hydra-help` lists Hydra's own flags.
"""

_ASKED = """\
  quantiles=0.1,0.9  above=100         More quantiles, and P(target > 100), in predictions.csv
"""

VERBS = {
    "fit": f"""\
Learn a model from a table, and write model.safetensors, report.html and curves.csv.

  mnam fit data.path=houses.csv data.target=price out=houses

{_DATA}
Results:
  report=false                         Skip the report, and the extra fit that gives its held-out scores
  report_rows=5                        Take some real rows apart in the report (by default it has none)
{_COMMON}""",
    "predict": f"""\
Predict new rows with a fitted model, and write predictions.csv.

  mnam predict run=houses data.path=new.csv out=scored

Columns match by name, and extra ones are ignored. Rows that hold something new are flagged.

  run=FOLDER                           The out folder of `mnam fit`, or a model file
  data.path=FILE  data.id=COLUMN       The rows, and a column to copy into the results
{_ASKED}\
  explain=true                         Also write explanations.csv: each term's part of each prediction
  predictor=ensemble                   Use the pool in place of the glass box
{_COMMON}""",
    "evaluate": f"""\
Cross-validate a model, and write metrics.json, out-of-fold predictions.csv and report.html.

  mnam evaluate data=california k=4
  mnam evaluate -m model=nam,pnam,mnam                      A grid
  mnam evaluate -m search=fast hydra.sweeper.n_trials=30    A search with Optuna: fast, paper or concurvity
  mnam evaluate -m seed=0,1,2 hydra/launcher=joblib         Jobs side by side; on a cluster, =slurm

{_DATA}\
  model=linear|ebm|gbt                 Baselines, on the same folds
  algorithm=st|ht  gate=additive|mlp  shape=fast|relu|exu  trainer=auto|cpu|gpu  logger=csv|wandb

Results:
  folds=5  seed=0
{_ASKED}{_COMMON}""",
    "table": """\
Compare the runs in one or more folders. Runs that differ only in seed are pooled.

  mnam table runs/grid against=model=nam

  metrics=mae,rmse,nll,crps,coverage90   Also balance, deviance, mode_mae, likelihood, emd and concurvity
  against=ROW                            Test each row against this one, named by words of its label
  predictor=glassbox|ensemble            Whose scores (default: the glass box, where a run has one)
  fold=0                                 One fold only: the fair comparison with a search's winner
  format=terminal|markdown|latex|csv
  out=FILE                               Write a .md, .tex or .csv file
""",
    "dashboard": """\
Make a W&B workspace with panels for the runs that logger=wandb sends. It needs `wandb login`.

  mnam dashboard project=mnam entity=TEAM
""",
}
