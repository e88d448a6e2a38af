// SPDX-License-Identifier: GPL-2.0-only
// njs crashes when r.return() throws, as it does for an If-Match header that does not match,
// and the handler then redirects. See https://github.com/nginx/njs/pull/944.
function page(r) {
    try {
        r.return(200, "hello " + r.args.name);
    } catch (error) {
        r.internalRedirect("@sorry");
    }
}

export default {page};
