package org.jobtally.kernel;

import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoRegistration;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.ScheduledFuture;
import java.util.concurrent.Callable;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jobtally.support.Log;
import org.jspecify.annotations.Nullable;

/** The one thread that reads the kernel and owns the ledger. Nothing that runs on it may block. */
public final class KernelLoop implements AutoCloseable {
    private static final long CLOSE_SECONDS = 5;

    private final IoEventLoop loop;

    private KernelLoop(IoEventLoop loop) {
        this.loop = loop;
    }

    public static KernelLoop start() {
        IoEventLoop loop = new LoggingLoop();
        // With nothing scheduled, Netty's loop wakes every second.
        var unused = loop.scheduleWithFixedDelay(() -> {}, 1, 1, TimeUnit.DAYS);
        return new KernelLoop(loop);
    }

    /** What a task or timer throws is logged with its stack trace, and a periodic one goes on. */
    public ScheduledExecutorService executor() {
        return loop;
    }

    /** Runs a task on the loop and waits for it, or runs it at once if this is the loop. Its exception passes through. */
    public void runAndWait(Runnable task) {
        if (loop.inEventLoop()) {
            task.run();
        } else {
            loop.submit(task).syncUninterruptibly();
        }
    }

    /**
     * Runs {@code onReadable} on the loop for as long as the descriptor is readable or has failed. Call it from any
     * thread, and close the watch before the descriptor.
     */
    public Watch watch(int fd, Runnable onReadable) {
        Watch watch = new Watch(fd, onReadable);
        runAndWait(watch::register);
        return watch;
    }

    /** Runs the tasks that are queued, drops those that are scheduled, and ends the thread. */
    @Override
    public void close() {
        var ended = loop.shutdownGracefully(0, CLOSE_SECONDS, TimeUnit.SECONDS);
        if (!loop.inEventLoop()) {
            ended.awaitUninterruptibly(CLOSE_SECONDS, TimeUnit.SECONDS);
        }
    }

    /** A timer's exception would otherwise end in a future that nobody reads. */
    private static final class LoggingLoop extends SingleThreadIoEventLoop {
        private static final String TIMER = "a timer on the kernel loop";

        LoggingLoop() {
            super(null, new DefaultThreadFactory("jt-kernel", true, Thread.NORM_PRIORITY), EpollIoHandler.newFactory());
        }

        @Override
        public void execute(Runnable task) {
            super.execute(Log.guarded("a task on the kernel loop", task));
        }

        @Override
        public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
            return super.schedule(Log.guarded(TIMER, task), delay, unit);
        }

        @Override
        public <V> ScheduledFuture<V> schedule(Callable<V> task, long delay, TimeUnit unit) {
            Callable<V> logged = () -> {
                try {
                    return task.call();
                } catch (Exception | Error e) {
                    Log.error(TIMER + " failed", e);
                    throw e;
                }
            };
            return super.schedule(logged, delay, unit);
        }

        @Override
        public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, long first, long period, TimeUnit unit) {
            return super.scheduleAtFixedRate(Log.guarded(TIMER, task), first, period, unit);
        }

        @Override
        public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long first, long delay, TimeUnit unit) {
            return super.scheduleWithFixedDelay(Log.guarded(TIMER, task), first, delay, unit);
        }
    }

    /** A descriptor's place on the loop. It never closes the descriptor. */
    public final class Watch implements AutoCloseable {
        private final FileDescriptor descriptor;
        private final Runnable onReadable;
        private @Nullable IoRegistration registration;

        private Watch(int fd, Runnable onReadable) {
            this.descriptor = new FileDescriptor(fd);
            this.onReadable = onReadable;
        }

        /** Stops calling back for readability. On the loop only. */
        public void pause() {
            // NONE would take the descriptor out of the epoll set, and the next submit would fail.
            submit(EpollIoOps.EPOLLERR);
        }

        /** On the loop only. */
        public void resume() {
            submit(EpollIoOps.EPOLLIN);
        }

        /** No call back comes once this has returned. From any thread. */
        @Override
        public void close() {
            try {
                runAndWait(this::cancel);
            } catch (RejectedExecutionException e) {
                // The loop has ended, and its watches with it.
            }
        }

        private void register() {
            registration = loop.register(new Handle()).syncUninterruptibly().getNow();
            try {
                resume();
            } catch (RuntimeException e) {
                cancel();
                throw e;
            }
        }

        private void submit(EpollIoOps interest) {
            if (registration != null) {
                registration.submit(interest);
            }
        }

        private void cancel() {
            if (registration != null) {
                registration.cancel();
                registration = null;
            }
        }

        private final class Handle implements EpollIoHandle {
            @Override
            public FileDescriptor fd() {
                return descriptor;
            }

            @Override
            public void handle(IoRegistration source, IoEvent event) {
                try {
                    onReadable.run();
                } catch (RuntimeException e) {
                    // Netty would answer it by sleeping for a second, ignoring every other descriptor.
                    Log.error("handling a kernel event failed", e);
                }
            }

            @Override
            public void close() {
                registration = null;
            }
        }
    }
}
