package dev.tilewright.device.kernel;

import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtLoggingLevel;
import ai.onnxruntime.OrtSession;

/**
 * The process's one ONNX Runtime environment, which is loaded by the first run and never by
 * profiling.
 */
public final class OnnxRuntime {
  private static final Environment ENVIRONMENT = create();

  /** The environment, and whether it has a pool of threads that sessions can share. */
  private record Environment(OrtEnvironment handle, boolean sharesThreads) {}

  private OnnxRuntime() {}

  public static OrtEnvironment environment() {
    return ENVIRONMENT.handle();
  }

  /**
   * Options under which thousands of sessions share one thread pool and hold no memory of their
   * own.
   */
  static OrtSession.SessionOptions sessionOptions() throws OrtException {
    OrtSession.SessionOptions options = new OrtSession.SessionOptions();
    if (ENVIRONMENT.sharesThreads()) {
      options.disablePerSessionThreads();
    } else {
      options.setIntraOpNumThreads(1);
    }
    options.setCPUArenaAllocator(false);
    options.setMemoryPatternOptimization(false);
    options.setSessionLogLevel(OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL);
    options.setOptimizationLevel(OrtSession.SessionOptions.OptLevel.NO_OPT);
    return options;
  }

  private static Environment create() {
    try (OrtEnvironment.ThreadingOptions threads = new OrtEnvironment.ThreadingOptions()) {
      threads.setGlobalIntraOpNumThreads(Runtime.getRuntime().availableProcessors());
      threads.setGlobalInterOpNumThreads(1);
      OrtEnvironment environment =
          OrtEnvironment.getEnvironment(
              OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL, "tilewright", threads);
      environment.setTelemetry(false);
      return new Environment(environment, true);
    } catch (IllegalStateException madeAlready) {
      // The program that embeds us was first. A pool for each kernel would be thousands of threads.
      return new Environment(OrtEnvironment.getEnvironment(), false);
    } catch (OrtException e) {
      throw new KernelException(e);
    }
  }
}
