// A table of records.

import { h } from "../dom.js";
import { t } from "../language.js";

/** Columns are [heading, cell of a row, whether it is a number]. */
export function table(rows, columns) {
  const used = columns.filter(Boolean);
  const cells = (tag, content) => used.map((column) => h(column[2] ? `${tag}.number` : tag, content(column)));
  return h(
    ".card.scroll",
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          cells("th", ([heading]) => t(heading)),
        ),
      ),
      h(
        "tbody",
        rows.map((row) =>
          h(
            "tr",
            cells("td", ([, cell]) => cell(row)),
          ),
        ),
      ),
    ),
  );
}
