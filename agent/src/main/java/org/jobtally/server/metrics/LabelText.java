package org.jobtally.server.metrics;

import org.jobtally.support.SafeText;
import org.jspecify.annotations.Nullable;

/** A job owner's text as a label's value. */
final class LabelText {
    static final int MAX_CHARS = 64;

    private LabelText() {}

    static String of(@Nullable String text) {
        return text == null ? "" : SafeText.truncate(SafeText.forTerminal(text), MAX_CHARS);
    }
}
