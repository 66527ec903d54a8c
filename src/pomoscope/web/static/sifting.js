// Telling the photos and videos in a drop from its other files.

import { about } from "./api.js";
import { t } from "./language.js";

const LITTER = /(^|\/)(\.|(__MACOSX|@eaDir|#recycle|\$RECYCLE\.BIN|System Volume Information)\/|(Thumbs\.db|desktop\.ini)$)/;

/** The photos and videos, and the names of the other files, among which are the pictures of earlier results. */
export function sift(files) {
  const drawn = files
    .filter(({ name }) => /(^|\/)run\.json$/.test(name))
    .map(({ name }) => `${name.slice(0, -8)}pictures/`);
  const isMedia = (name) =>
    about.suffixes.includes(name.slice(name.lastIndexOf(".")).toLowerCase()) &&
    !`/${name}`.includes("/pomoscope-results/") &&
    !drawn.some((folder) => name.startsWith(folder));
  const visible = files.filter(({ name }) => !LITTER.test(name));
  const media = visible.filter(({ name }) => isMedia(name));
  if (!media.length) throw new Error(t(drawn.length ? "droppedResults" : "nothingToSend"));
  return { media, others: visible.map(({ name }) => name).filter((name) => !isMedia(name)) };
}

/** The one folder that holds all the files, if they came from one. */
export function commonFolder(files) {
  const top = files[0].name.split("/")[0];
  return files.every(({ name, shot }) => !shot && name.startsWith(`${top}/`)) ? top : null;
}
