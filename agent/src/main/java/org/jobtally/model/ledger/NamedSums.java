package org.jobtally.model.ledger;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jobtally.model.ProcessFigures;
import org.jspecify.annotations.Nullable;

/** Totals by name, for a bounded number of names. Later names are not counted here. */
final class NamedSums {
    private final int maxNames;
    private final Map<String, Sums> byName = new HashMap<>();

    NamedSums(int maxNames) {
        this.maxNames = maxNames;
    }

    void add(@Nullable String name, ProcessFigures process) {
        if (name == null) {
            return;
        }
        Sums sums = byName.get(name);
        if (sums == null) {
            if (byName.size() >= maxNames) {
                return;
            }
            sums = new Sums();
            byName.put(name, sums);
        }
        sums.add(process);
    }

    @Nullable
    Sums get(String name) {
        return byName.get(name);
    }

    List<Sums.Saved> save() {
        List<Sums.Saved> saved = new ArrayList<>(byName.size());
        for (Map.Entry<String, Sums> entry : byName.entrySet()) {
            saved.add(entry.getValue().save(entry.getKey()));
        }
        return saved;
    }

    void restore(List<Sums.Saved> saved) {
        for (Sums.Saved sums : saved) {
            byName.put(sums.name(), Sums.restore(sums));
        }
    }
}
