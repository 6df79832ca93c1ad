package org.jobtally.model.ledger;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Totals by name, for a bounded number of names. Later names are not counted here. */
final class NamedSums {
    private final int maxNames;
    private final Map<String, Sums> byName = new HashMap<>();

    NamedSums(int maxNames) {
        this.maxNames = maxNames;
    }

    /** Null for no name, or one past the bound. */
    @Nullable
    Sums getOrAdd(@Nullable String name) {
        if (name == null) {
            return null;
        }
        return hasRoom() ? byName.computeIfAbsent(name, unused -> new Sums()) : byName.get(name);
    }

    boolean hasRoom() {
        return byName.size() < maxNames;
    }

    /** Adds up all but some names under one. */
    void foldBut(Set<String> kept, String into) {
        Sums folded = byName.computeIfAbsent(into, unused -> new Sums());
        for (Iterator<Map.Entry<String, Sums>> all = byName.entrySet().iterator(); all.hasNext(); ) {
            Map.Entry<String, Sums> entry = all.next();
            if (!kept.contains(entry.getKey()) && !entry.getKey().equals(into)) {
                folded.addStep(entry.getValue());
                all.remove();
            }
        }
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
