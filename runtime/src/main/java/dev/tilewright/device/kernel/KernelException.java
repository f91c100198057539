package dev.tilewright.device.kernel;

/** A kernel could not be built or failed on its operands. The message does not name the node. */
public final class KernelException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  KernelException(String message) {
    super(message);
  }

  KernelException(Exception cause) {
    super(brief(String.valueOf(cause.getMessage())), cause);
  }

  /** ONNX Runtime's messages start with status codes and its own source locations. */
  private static String brief(String message) {
    return message
        .replaceFirst("(?s)^.*(Status Message: |- message: )", "")
        .replaceAll("(?s)/onnxruntime_src/\\S+ .*?\\)( const)?( \\[with [^\\]]*\\])? ", "")
        .strip();
  }
}
