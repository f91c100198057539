package dev.tilewright.app.cli;

import dev.tilewright.compiler.dataset.DataSet;
import dev.tilewright.compiler.dataset.Trainer;
import dev.tilewright.compiler.dataset.TrainingPlan;
import dev.tilewright.device.session.RunListener;
import dev.tilewright.device.session.Session;
import dev.tilewright.onnx.model.Model;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of {@code run} that say how to train on a data set, and the training itself. */
final class EpochOptions {
  private static final long MILLIS_BETWEEN_REPORTS = 5000;

  @Option(
      names = "--epochs",
      paramLabel = "N",
      description = "Train on the inputs as a data set, for N epochs in all.")
  @Nullable Integer epochs;

  @Option(
      names = "--hold-back",
      paramLabel = "SHARE",
      description = "The share of the samples that is only evaluated; by default 0.1.")
  @Nullable Double heldBack;

  @Option(
      names = "--schedule",
      paramLabel = "KIND",
      description = "How the learning rate falls: constant (the default), linear, cosine or step.")
  TrainingPlan.@Nullable Schedule schedule;

  @Option(
      names = "--warm-up",
      paramLabel = "STEPS",
      description = "Raise the learning rate from nothing over these steps.")
  @Nullable Integer warmUp;

  @Option(
      names = "--resume",
      description = "Go on after the steps that the model, a checkpoint, has had.")
  boolean resume;

  boolean isGiven() {
    return resume || Stream.of(epochs, heldBack, schedule, warmUp).anyMatch(Objects::nonNull);
  }

  /** Trains, with a line on {@code out} for each epoch. */
  Trainer.Result train(
      Model model,
      DataSet data,
      GracefulStop stop,
      RunListener listener,
      Consumer<Session> onStart,
      PrintWriter out,
      PrintWriter err) {
    TrainingPlan usual = TrainingPlan.USUAL;
    TrainingPlan plan =
        new TrainingPlan(
            Objects.requireNonNullElse(epochs, usual.epochs()),
            Objects.requireNonNullElse(heldBack, usual.heldBack()),
            Objects.requireNonNullElse(schedule, usual.schedule()),
            Objects.requireNonNullElse(warmUp, usual.warmUp()));
    return new Trainer(model, data, plan)
        .run(
            resume,
            new Trainer.Observer() {
              private long reported = System.currentTimeMillis();

              @Override
              public void started(Session session, String dealing) {
                onStart.accept(session);
                err.println(dealing);
              }

              @Override
              public boolean stepped(long step, long steps, double loss) {
                if (System.currentTimeMillis() - reported > MILLIS_BETWEEN_REPORTS
                    || stop.isAsked()) {
                  reported = System.currentTimeMillis();
                  err.printf(
                      Locale.ROOT,
                      "%s %,d of %,d: loss %.4g%n",
                      stop.isAsked() ? "Stopped after step" : "Step",
                      step,
                      steps,
                      loss);
                }
                return !stop.isAsked();
              }

              @Override
              public void finished(Trainer.Epoch epoch) {
                out.println(epoch);
              }
            },
            listener);
  }
}
