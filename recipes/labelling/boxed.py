"""Outlines every public box in the train split of the sets with many organs a photo. Usage: python boxed.py DATA"""

import sys
from pathlib import Path

from sets import organ, read_photos, write_labels

from pomoscope.labelling.choosing import outline_box
from pomoscope.labelling.outliner import Outliner, Prompt


def main(data: Path, outliner: Outliner) -> None:
    for name in ("web-leaves", "orchard-fruit"):
        lines = []
        for photo in read_photos(data / name):
            if photo.split == "train":
                outliner.look(photo.read())
                shapes = [outline_box(outliner, Prompt(box)) for box in photo.boxes]
                organs = [organ(shape, index=index) for index, shape in enumerate(shapes) if shape]
                organs.sort(key=lambda found: (found["box"][0] - found["box"][2]) * (found["box"][3] - found["box"][1]))
                lines.append({"file": photo.path.name, "organs": organs})
        write_labels(name, lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Outliner(size=512))
