package org.jobtally.report;

import java.util.List;
import java.util.function.DoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * One figure over a job's time, as any {@link Page} can draw it. {@link Charts} makes them.
 *
 * @param title such as {@code Memory in use}
 * @param layers from the top down, each reaching to the axis; the first is the total
 * @param top of the scale where there is no room for the levels
 * @param given what the job had; the rest below it is drawn as unused
 */
public record Chart(
        String title,
        DoubleFunction<String> format,
        double bucketSeconds,
        double elapsedSeconds,
        List<Layer> layers,
        double top,
        @Nullable Level given,
        @Nullable Level peak) {

    /** @param style a class of {@code report.css} */
    record Layer(String name, String style, List<? extends Number> values) {}

    record Level(String label, double value) {}

    List<? extends Number> total() {
        return layers.get(0).values();
    }
}
