package dev.tilewright.device.exec;

/** A program read a buffer that was not there. It shows a wrong schedule, never a wrong model. */
public final class ExecutionFault extends RuntimeException {
  private static final long serialVersionUID = 1L;

  ExecutionFault(String message) {
    super(message);
  }
}
