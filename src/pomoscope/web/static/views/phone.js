// How to open this page on a phone.

import { about, url } from "../api.js";
import { dialog } from "../dialogs.js";
import { h } from "../dom.js";
import { t } from "../language.js";

export function showPhone() {
  const code = (address, index) =>
    h(
      "details.code",
      { open: index === 0 },
      h("summary", new URL(address).host),
      h("img", { src: url("/phone-code", { index }), alt: t("phoneCode") }),
      h("code", address),
    );
  dialog(
    t("phone"),
    about.phone_urls.length
      ? [h("p", t("phoneScan")), about.phone_urls.map(code), h("p.muted", t("phoneWarning"))]
      : [h("p", t("phoneOff")), h("pre", "pomoscope serve --network")],
  );
}
