"""autograder.zip: what `otter generate` makes, with the engine, the pack and our own way in."""

import json
import re
import sys
import zipfile
from pathlib import Path

from otter import generate

from optgrade.model.course import Pack
from optgrade.model.results import grader_error
from optgrade.model.versions import installed_versions
from optgrade.packaging.archive import source_of, zipped
from optgrade.packaging.otter.no_mark import without_mark
from optgrade.packaging.otter.plugin import PLACEHOLDER
from optgrade.packaging.packed import OTTER_PACK, encode
from optgrade.temporary import private_folder

GRADER = (
    *("otter-grader", "numpy", "pytest", "msgspec", "psutil", "py-landlock", "pyseccomp"),
    *("beautifulsoup4", "ruamel.yaml", "python-dateutil"),
)
BROWSER = re.compile(rb"^.*playwright install.*\n", re.M)  # otter's setup.sh needs it for PDFs, and stops without it
OTTER_CONFIG = {"plugins": ["optgrade.packaging.otter.plugin.Plugin"], "show_hidden": True}

FAILING_TEST = """\
from otter.test_files import test_case

OK_FORMAT = False
name = "optgrade did not run"


@test_case(points=1)
def test_plugin():
    raise AssertionError("This is not a mark: the plugin is missing from otter_config.json. Tell your TA.")
"""

RUN_AUTOGRADER = """\
{activation}

# Gradescope runs a copy of this file from the folder above source/.
root=$(cd "$(dirname "$0")" && pwd)
[ -d "$root/source" ] || root=$(dirname "$root")

# This stands unless the grader gets to its end.
mkdir -p "$root/results"
cat > "$root/results/results.json" <<'END'
{fallback}
END

OPENBLAS_NUM_THREADS=1 python -E -s "$root/source/run_otter.py" || echo "The grader stopped with status $?."
"""

RUN_OTTER = """\
import sys
from pathlib import Path

from optgrade.packaging.otter.gradescope import main

sys.modules["rfc3987_syntax"] = None  # optional and unused here, yet the slowest by far of otter's imports
main(Path(__file__).resolve().parents[1])
"""


def autograder_zip(pack: Pack) -> bytes:
    made = _generated_by_otter(pins(pack))
    made["setup.sh"] = BROWSER.sub(b"", made["setup.sh"])
    activation = made["run_autograder"].decode().rstrip().rpartition("\n")[0]
    fallback = without_mark(grader_error("The grader did not finish. The cause is in the autograder's output."))
    made["run_autograder"] = RUN_AUTOGRADER.format(activation=activation, fallback=json.dumps(fallback)).encode()
    made["run_otter.py"] = RUN_OTTER.encode()
    return zipped(made | source_of("optgrade") | source_of("optkit") | {OTTER_PACK: encode(pack)})


def _generated_by_otter(requirements: list[str]) -> dict[str, bytes]:
    inputs = {PLACEHOLDER: FAILING_TEST, "config.json": json.dumps(OTTER_CONFIG), "pins.txt": "\n".join(requirements)}
    with private_folder() as folder:
        Path(folder, "tests").mkdir()
        for name, text in inputs.items():
            Path(folder, name).write_text(text)
        generate.main(
            tests_dir=f"{folder}/tests",
            output_path=f"{folder}/otter.zip",
            config=f"{folder}/config.json",
            requirements=f"{folder}/pins.txt",
            overwrite_requirements=True,  # otter would add extras that are large and go unused
            no_environment=True,
            python_version=f"{sys.version_info.major}.{sys.version_info.minor}",
        )
        with zipfile.ZipFile(f"{folder}/otter.zip") as archive:
            return {name: archive.read(name) for name in archive.namelist()}


def pins(pack: Pack) -> list[str]:
    """The lesson's libraries in the versions that it was verified on, and what the grader itself imports."""
    versions = installed_versions(GRADER) | pack.versions
    exact = [f"{name}=={number}" for name, number in versions.items() if name != "python"]
    return sorted([*exact, *(name for name in GRADER if name not in versions)])  # macOS has no pyseccomp
