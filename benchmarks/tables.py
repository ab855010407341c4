"""Run a script's parts, and print results as the Markdown tables of the docs."""

import argparse


def table(header, rows):
    print("\n|", " | ".join(header), "|\n|" + "---|" * len(header))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)


def run_parts(description, *functions):
    """Call the functions that the command line names, or all, with whether it has `--quick`."""
    parts = {function.__name__: function for function in functions}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--quick", action="store_true", help="short runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"unknown part {min(unknown)!r}; choose from {', '.join(parts)}")
    for name in arguments.parts or parts:
        parts[name](arguments.quick)
