package org.jobtally.server.api;

import java.util.List;
import org.jobtally.model.TaskRow;

/** The answer of {@code GET /v1/tasks}. */
public record TaskList(int schema, List<TaskRow> tasks) {
    public static final int SCHEMA = 1;
}
