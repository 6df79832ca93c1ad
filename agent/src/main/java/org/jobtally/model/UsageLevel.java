package org.jobtally.model;

import java.util.ArrayList;
import java.util.List;

/** What a {@link Usage} is of. */
public enum UsageLevel {
    /** A report's job, and each node in it. */
    JOB,
    /** A node's own record. */
    NODE,
    STEP,
    COMMAND;

    /** In the order in which JSON has them. */
    public List<Figure<?>> figures() {
        List<Figure<?>> figures = new ArrayList<>();
        for (Figure<?> figure : Figure.ALL) {
            if (figure.isOn(this)) {
                figures.add(figure);
            }
        }
        // A step's own limit follows its use.
        if (this == STEP && figures.remove(Figure.REQUESTED_BYTES)) {
            figures.add(Figure.REQUESTED_BYTES);
        }
        return figures;
    }
}
