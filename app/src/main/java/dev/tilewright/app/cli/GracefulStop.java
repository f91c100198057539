package dev.tilewright.app.cli;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** Lets Ctrl+C ask for a stop, and holds the process until the command has written what it has. */
final class GracefulStop implements AutoCloseable {
  private final AtomicBoolean asked = new AtomicBoolean();
  private final CountDownLatch written = new CountDownLatch(1);

  GracefulStop() {
    Runtime.getRuntime().addShutdownHook(new Thread(this::await));
  }

  boolean isAsked() {
    return asked.get();
  }

  private void await() {
    asked.set(true);
    try {
      var _ = written.await(10, TimeUnit.MINUTES);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    written.countDown();
  }
}
