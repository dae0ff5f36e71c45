// What every page of the site does. templates/site/base.html lists the attributes that ask for it.

import { keepFresh, offerCopies } from "./live.js";
import { uploader } from "./upload.js";

offerCopies(document);

const upload = document.querySelector("form[data-upload]");
if (upload instanceof HTMLFormElement) uploader(upload);

const zone = document.querySelector("form[data-blank] select[name=time_zone]");
const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
if (zone instanceof HTMLSelectElement && [...zone.options].some(({ value }) => value === timeZone)) {
  zone.value = timeZone;
}

keepFresh();
