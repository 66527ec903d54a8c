from pomoscope.report.figures import Plots, size_beside_legend


def test_a_long_legend_stays_on_the_figure(tmp_path):
    with Plots(tmp_path).draw("lines", "", size_beside_legend(40)) as figure:
        axes = figure.subplots()
        for index in range(40):
            axes.plot([0, index], label=f"yolo11n-{index}")
        legend = figure.legend(loc="outside right upper")
    assert legend.get_window_extent().y0 >= 0
