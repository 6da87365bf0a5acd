"""The options of the commands that use a final model: `predict`, `serve` and `suggest`."""

from argparse import ArgumentParser
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

SOURCE = "a study's results folder, or one model's file from its final/"
OUTPUT = "a .csv or .xlsx file"


def add_using_commands(commands: Any) -> None:
    def add(name: str, does: str) -> ArgumentParser:
        parser, function = commands.add_parser(name, help=does), f"{__package__}.{name}:{name}"
        parser.set_defaults(command=lambda **options: resolve_name(function)(**options))
        parser.add_argument("--model", help="default: the study's chosen model")
        parser.add_argument("--trust", action="store_true", help="let it run a user's own class")
        return parser

    predict = add("predict", "apply a study's final model to new data")
    predict.add_argument("source", type=Path, metavar="results", help=SOURCE)
    predict.add_argument("data", type=Path, help="a table; or spectra, in a file or a folder")
    predict.add_argument("--target", help="its name in the config; needed if there are several")
    predict.add_argument("--output", type=Path, required=True, help=OUTPUT)
    predict.add_argument("--sheet", help="of a workbook with several tables")

    serve = add("serve", "give colleagues a page that predicts")
    serve.add_argument("source", type=Path, metavar="results", help=SOURCE)
    serve.add_argument("--target", help="default: all")
    serve.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    serve.add_argument(
        "--host", default="127.0.0.1", help="0.0.0.0 opens it to the network, behind a password"
    )
    serve.add_argument("--upload-mb", type=int, default=25, help="default: %(default)s")

    suggest = add("suggest", "propose the next experiments")
    suggest.add_argument("results", type=Path, help="a study's results folder")
    suggest.add_argument("goals", type=Path, help="a YAML file with goals, vary, fixed and sums")
    suggest.add_argument("--count", type=int, default=10, help="default: %(default)s")
    suggest.add_argument("--candidates", type=Path, help="choose among this table's rows")
    suggest.add_argument(
        "--explore", action="store_true", help="lean towards rows that would teach the model most"
    )
    suggest.add_argument("--output", type=Path, required=True, help=OUTPUT)
