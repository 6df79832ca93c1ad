package org.jobtally.server.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Tag;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleSupplier;
import org.jobtally.store.Viewer;

/** Micrometer's registry. It is made at the first scrape, so a site without Prometheus never loads it. */
final class Exposition {
    static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    /** Meters hold their sources weakly. */
    final List<Health> health;

    private final JobFamilies jobs;
    private int lastLength;

    Exposition(SeriesTable table, boolean userNames, List<Health> health) {
        this.health = List.copyOf(health);
        jobs = new JobFamilies(table, userNames);
        registry.getPrometheusRegistry().register(jobs);
        for (Health figure : this.health) {
            List<Tag> tags = new ArrayList<>();
            figure.labels().forEach((name, value) -> tags.add(Tag.of(name, value)));
            if (figure.name().endsWith("_total")) {
                FunctionCounter.builder(figure.name(), figure.value(), DoubleSupplier::getAsDouble)
                        .description(figure.help())
                        .tags(tags)
                        .register(registry);
            } else {
                // Micrometer keeps the suffix only where it follows a dot.
                Gauge.builder(figure.name().replace("_info", ".info"), figure.value(), DoubleSupplier::getAsDouble)
                        .description(figure.help())
                        .tags(tags)
                        .register(registry);
            }
        }
    }

    byte[] render(Viewer viewer) throws IOException {
        jobs.viewer = viewer;
        ByteArrayOutputStream out = new ByteArrayOutputStream(viewer.seesAll() ? lastLength + lastLength / 16 : 0);
        registry.scrape(out, CONTENT_TYPE);
        lastLength = viewer.seesAll() ? out.size() : lastLength;
        return out.toByteArray();
    }
}
