"""Colours, fonts, formats, the models shown, and a user's style file."""

import re
from dataclasses import replace

import pytest
from matplotlib.colors import to_hex
from PIL import Image

from made_up import made_up_results
from printed import printed
from samefold import SamefoldError
from samefold.report.figures.output import draw
from samefold.report.figures.style import palette
from samefold.workflow.config.figures import load_style

pytestmark = pytest.mark.xdist_group("figure style")


@pytest.fixture(scope="module")
def styled(tmp_path_factory):
    results = made_up_results(tmp_path_factory.mktemp("results"), 3, ["R", "S"])

    def with_keys(file=None, **keys):
        if file is not None:
            (results.folder / "j.mplstyle").write_text(file, encoding="utf-8-sig")
            keys["style_file"] = "j.mplstyle"
        return replace(results, style=load_style(keys, [results.folder]))

    return with_keys


def test_the_loss_figure_takes_colours_a_log_scale_and_a_choice_of_models(styled):
    results = styled(colours=["black", "#d55e00"], loss_scale="log", models=["MLP"])
    drawing, _ = printed(results, "figure_S10")
    (axes,) = drawing.figure.axes
    assert {to_hex(line.get_color()) for line in axes.lines} == {"#000000", "#d55e00"}
    low, high = axes.get_ylim()
    assert axes.get_yscale() == "log"
    assert drawing.data["val_loss"].between(low, high).all()
    assert set(drawing.data["model"]) == {"MLP"}
    assert "logarithmic" in drawing.caption
    assert "Of 2 models, 1 is shown" in drawing.caption


def test_too_few_colours_never_repeat(styled):
    style = styled(colours=["black", "red"]).style
    for count in range(2, 13):
        colours = palette(style, count)
        assert (colours[:2], len(set(colours))) == (["#000000", "#ff0000"], count)


@pytest.mark.long
def test_tiff_and_eps_are_as_journals_ask_and_a_missing_letter_is_told(styled, caplog):
    keys = {"width_mm": 127, "dpi": 60, "models": ["MLP"], "model_names": {"MLP": "∝ 网"}}
    results, versions = styled(formats=["tiff", "eps"], **keys), []
    for _ in range(2):
        warning = draw(results, "figure_S10", "S10", "t")
        versions.append(results.files.picture("S10_t", "eps").read_text())
    assert versions[0] == versions[1]
    assert all(word in versions[0] for word in ("LiberationSans", "DejaVuSans", "/FontType 42"))
    with Image.open(results.files.picture("S10_t", "tiff")) as tiff:
        found = tiff.width, tiff.mode, tiff.info["compression"], tiff.info["dpi"]
    assert found == (300, "RGB", "tiff_lzw", (60, 60))
    assert not caplog.messages  # matplotlib would warn of transparency
    assert "no glyph for '网'," in warning


def test_a_style_file_wins_over_the_defaults_but_not_over_the_config(styled):
    lines = [
        "font.family: serif  # a comment",
        "font.size: 9",
        "lines.linewidth: 2",
        "axes.spines.top: True",
        "axes.prop_cycle: cycler('color', ['112233', '445566'])",
        "figure.figsize: 3, 3",
        "backend: module://anything",
    ]
    results = styled("\r\n".join(lines), width_mm=127, models=["MLP"])
    (results.folder / "j.mplstyle").unlink()
    drawing, texts = printed(results, "roc")
    (axes,) = drawing.figure.axes
    fonts = {(written.artist.get_family()[0], written.artist.get_size()) for written in texts}
    assert fonts == {("DejaVu Serif", 9)}
    assert (axes.lines[0].get_color(), axes.lines[0].get_linewidth()) == ("#112233", 2)
    assert (axes.spines["top"].get_visible(), drawing.figure.get_figwidth()) == (True, 5)


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ({"colours": ["blak"]}, "Did you mean 'black'?"),
        ({"colours": ["d55e00"]}, "Did you mean '#d55e00'?"),
        ({"colours": ["none"]}, "not an opaque colour"),
        ({"font": "Ariel"}, "Did you mean 'Arial'?"),
        ({"style_file": "absent"}, "there is no file"),
        ({"file": "\nfont.sise: 9"}, "line 2 of"),
        ({"file": "font.size: 1"}, "implies a figures.font_size of 1"),
        ({"file": "text.color: #112233"}, "without its #"),
        ({"file": "text.usetex: True"}, "it would run LaTeX"),
        ({"file": "axes.prop_cycle: print('run')"}, "not a valid cycler"),
    ],
)
def test_a_fault_in_the_style_is_refused_as_the_config_is_read(styled, keys, error):
    with pytest.raises(SamefoldError, match=re.escape(error)):
        styled(**keys)
