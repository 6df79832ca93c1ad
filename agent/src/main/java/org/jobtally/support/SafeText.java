package org.jobtally.support;

/** Keeps a job owner's text from acting as anything but text. */
public final class SafeText {
    private SafeText() {}

    /** Shows control and invisible characters as escapes, so that the result is one line that moves no cursor. */
    public static String forTerminal(String text) {
        StringBuilder safe = new StringBuilder(text.length());
        int at = 0;
        while (at < text.length()) {
            int c = text.codePointAt(at);
            at += Character.charCount(c);
            if (isVisible(c)) {
                safe.appendCodePoint(c);
            } else {
                String hex = Integer.toHexString(c);
                safe.append(c < 0x10 ? "\\x0" + hex : c < 0x100 ? "\\x" + hex : "\\u{" + hex + "}");
            }
        }
        return safe.toString();
    }

    /** At most that many code points, never cut within one. */
    public static String truncate(String text, int codePoints) {
        return text.codePointCount(0, text.length()) <= codePoints
                ? text
                : text.substring(0, text.offsetByCodePoints(0, codePoints));
    }

    private static boolean isVisible(int c) {
        int type = Character.getType(c);
        return type != Character.CONTROL
                && type != Character.FORMAT
                && type != Character.SURROGATE
                && type != Character.LINE_SEPARATOR
                && type != Character.PARAGRAPH_SEPARATOR;
    }
}
