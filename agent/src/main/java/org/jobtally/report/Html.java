package org.jobtally.report;

import org.jobtally.support.SafeText;

/** Text and numbers as HTML and SVG hold them. */
final class Html {
    private Html() {}

    /** Safe as content and within a quoted attribute. */
    static String escape(String raw) {
        return SafeText.forTerminal(raw)
                .replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replace("\"", "&quot;")
                .replace("'", "&#39;");
    }

    /** One decimal, in any locale. */
    static String number(double value) {
        long tenths = Math.max(0, Math.round(value * 10));
        return tenths / 10 + (tenths % 10 == 0 ? "" : "." + tenths % 10);
    }
}
