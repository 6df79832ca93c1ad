package org.jobtally.sensor.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.jobtally.kernel.cgroup.NodeMemory;
import org.jobtally.model.Figure;
import org.jobtally.model.Usage;
import org.junit.jupiter.api.Test;

class PeakBoundTest {
    private static final long MIB = 1 << 20;
    private static final Interval PROMPT = Interval.unwatchedFor(0);
    private static final Interval LATE = Interval.unwatchedFor(Long.MAX_VALUE);
    private static final long LAG = NodeMemory.LEAST_LAG_BYTES / MIB;

    /** A cgroup as the kernel would count it, in MiB. Under a limit, whatever grows pushes cache out. */
    private static final class Model {
        final PeakBound bound = new PeakBound(true, () -> 0);
        long limit = Long.MAX_VALUE / MIB;
        boolean hasHighWater = true;
        boolean v1;
        long need;
        long cache;
        long truePeak;
        long highWater;
        long gained;
        long cached;
        long shared;
        long sharedGained;
        long freed;
        long evicted;

        Model need(long now) {
            gained += Math.max(0, now - need);
            freed += Math.max(0, need - now);
            need = now;
            truePeak = Math.max(truePeak, need);
            return cache(cache);
        }

        /** Files in shared memory, which take no faults. */
        Model share(long now) {
            sharedGained += Math.max(0, now - shared);
            need(need + now - shared);
            shared = now;
            return this;
        }

        Model cache(long wanted) {
            cached += Math.max(0, wanted - cache);
            long now = Math.min(wanted, limit - need);
            evicted += wanted - now;
            freed += Math.max(cache, wanted) - now;
            cache = now;
            highWater = Math.max(highWater, need + cache);
            return this;
        }

        double read(Interval interval) {
            return bound.add(
                    new MemoryReading(
                            hasHighWater ? highWater * MIB : null,
                            (need + cache) * MIB,
                            need * MIB,
                            need * MIB,
                            cache * MIB,
                            shared * MIB,
                            0,
                            0,
                            new MemoryReading.Cache(cache * MIB, 0, 0, 0),
                            new MemoryReading.Flows(
                                    (gained + cached) * MIB,
                                    (gained - sharedGained) * MIB,
                                    v1 ? freed * MIB : null,
                                    v1 ? null : evicted * MIB,
                                    null),
                            highWater == limit),
                    interval);
        }

        Model read() {
            read(PROMPT);
            return this;
        }

        long peak() {
            return bound.usage().get(Figure.PEAK_BYTES) / MIB;
        }
    }

    @Test
    void noScheduleOfReadingsUnderstatesOrPassesTheHighWaterMark() {
        for (int seed = 0; seed < 5000; seed++) {
            Random random = new Random(seed);
            Model job = new Model().read();
            job.v1 = random.nextBoolean();
            job.limit = random.nextBoolean() ? 1000 : job.limit;
            boolean late = random.nextBoolean();
            boolean deleted = false;
            for (int step = 0; step < 40; step++) {
                switch (random.nextInt(4)) {
                    case 0 -> job.need(random.nextInt(random.nextBoolean() ? 50 : 900));
                    // The one assumption: cache that was deleted is not written again before a prompt reading.
                    case 1 -> job.cache(deleted && !late ? job.cache : job.cache + random.nextInt(500));
                    case 2 -> {
                        job.cache(job.cache / 3);
                        deleted = true;
                    }
                    default -> {
                        job.read(late ? LATE : PROMPT);
                        deleted = false;
                    }
                }
            }
            job.read(late ? LATE : PROMPT);
            assertThat(job.peak()).as("seed %d", seed).isBetween(job.truePeak, job.highWater);
        }
    }

    @Test
    void withLittleCacheThePeakIsTheHighWaterMark() {
        assertThat(new Model().read().cache(10).read().need(800).need(1).read().peak())
                .isEqualTo(810);
    }

    @Test
    void cacheWrittenAfterASpikeIsNotSubtractedFromIt() {
        assertThat(new Model().read().need(316).need(5).cache(311).read().peak())
                .isEqualTo(316);
    }

    @Test
    void deletedCacheDoesNotBecomeNeed() {
        Model job =
                new Model().read().need(100).read().cache(2000).read().cache(0).read();

        assertThat(job.need(130).need(100).read().peak()).isEqualTo(130 + LAG);
    }

    private static Model churning() {
        Model job = new Model().read().need(100).read();
        for (int file = 0; file < 10; file++) {
            job.cache(400).read().cache(0).cache(200);
            assertThat(job.read(PROMPT)).as("the pace of readings").isGreaterThan(2);
        }
        return job;
    }

    @Test
    void cacheThatComesAndGoesNeitherLoosensThePeakNorQuickensTheReadings() {
        assertThat(churning().peak()).isEqualTo(100 + LAG);
        assertThat(churning().cache(0).need(300).need(100).cache(100).read().peak())
                .isEqualTo(300 + LAG);
    }

    @Test
    void sharedMemoryAmidThatCacheCountsByAReadingOrByItsWritersExit() {
        assertThat(churning()
                        .cache(0)
                        .share(50)
                        .read()
                        .share(300)
                        .share(0)
                        .read()
                        .peak())
                .isGreaterThanOrEqualTo(400);

        Model rested = churning().cache(0).read();
        rested.bound.restFromNow();
        assertThat(rested.share(300).share(0).read().peak()).isEqualTo(400 + LAG);

        Model exitFirst = churning().cache(0).share(300).share(0);
        exitFirst.bound.mayHaveShared(300 * MIB);
        assertThat(exitFirst.read().peak()).isEqualTo(400 + LAG);

        Model readingFirst = churning().cache(0).share(300).share(0).read();
        readingFirst.bound.mayHaveShared(300 * MIB);
        assertThat(readingFirst.peak()).isEqualTo(400 + LAG);
    }

    @Test
    void thePeakAllowsForCountersThatLagFurther() {
        Model job = churning();
        job.bound.allowLag(128 * MIB);

        assertThat(job.peak()).isEqualTo(100 + 128);
    }

    @Test
    void aNewHighThatNoCounterSawStillCounts() {
        Model job = new Model().read().cache(500).read().read().read();
        job.highWater += 300;

        assertThat(job.read().peak()).isEqualTo(300 + LAG);
    }

    @Test
    void aNewHighOfCacheThatIsAlikeAtBothEndsIsNoSpike() {
        assertThat(churning().cache(600).cache(200).read().peak()).isEqualTo(100 + LAG);
    }

    @Test
    void aTriggerThatDidNotFireBoundsALongBusyInterval() {
        Model job = new Model()
                .read()
                .need(100)
                .read()
                .cache(2000)
                .read()
                .cache(500)
                .read();
        for (int i = 0; i < 1000; i++) {
            job.need(105).need(100);
        }
        job.read(new Interval(608 * MIB, Interval.Cache.KEPT));

        assertThat(job.peak()).isEqualTo(108 + LAG);
    }

    @Test
    void readingsQuickenOnlyWhileTheyCanLowerTheBound() {
        Model job = new Model()
                .read()
                .need(100)
                .read()
                .cache(2000)
                .read()
                .cache(500)
                .read();

        assertThat(job.read(PROMPT)).isInfinite();
        assertThat(job.need(110).need(100).need(110).need(100).read(PROMPT)).isLessThan(1);
    }

    @Test
    void withoutAHighWaterMarkOnlyAJobSeenFromItsStartHasAPeak() {
        Model job = new Model();
        job.hasHighWater = false;
        job.read().need(300).need(5).cache(900).read();
        PeakBound late = new PeakBound(false, () -> 0);
        late.add(
                new MemoryReading(
                        null,
                        5,
                        5,
                        5,
                        0,
                        0,
                        0,
                        0,
                        new MemoryReading.Cache(0, 0, 0, 0),
                        new MemoryReading.Flows(0L, 0L, null, 0L, null),
                        false),
                PROMPT);

        assertThat(job.peak()).isEqualTo(300 + LAG);
        assertThat(job.bound.usage().get(Figure.CGROUP_PEAK_BYTES)).isNull();
        assertThat(late.usage().get(Figure.PEAK_BYTES)).isNull();
        assertThat(new PeakBound(true, () -> 0).usage()).isEqualTo(Usage.UNKNOWN);
    }
}
