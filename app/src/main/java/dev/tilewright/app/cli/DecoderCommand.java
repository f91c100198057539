package dev.tilewright.app.cli;

import static java.util.Objects.requireNonNull;

import dev.tilewright.compiler.decoder.Decoder;
import dev.tilewright.compiler.decoder.Sizer;
import dev.tilewright.compiler.decoder.Sizing;
import dev.tilewright.device.settings.Settings;
import dev.tilewright.device.settings.SettingsException;
import dev.tilewright.device.settings.SettingsFiles;
import dev.tilewright.onnx.report.PlainText;
import dev.tilewright.onnx.report.Units;
import dev.tilewright.resources.Examples;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Sizes IPUs for a language model. */
@Command(
    name = "decoder",
    description = "Sizes a language model: IPUs, tokens a second, first token and longest context.")
final class DecoderCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "MODEL",
      description = "An ONNX decoder with a cache, or example:decoder.")
  String name = "";

  @Option(
      names = "--batch",
      paramLabel = "N",
      description = "Sequences decoded together; by default the settings', or 1.")
  @Nullable Long batch;

  @Option(
      names = "--context",
      paramLabel = "N",
      description = "Tokens of each sequence; by default the settings', or 1024.")
  @Nullable Long context;

  @Option(
      names = "--prompt",
      paramLabel = "N",
      description = "Tokens before the first new one; by default 128.")
  @Nullable Long prompt;

  @Option(names = "--json", description = "Print one line of JSON.")
  boolean json;

  @Option(
      names = "--save-variants",
      description =
          "Write the variants 'prefill' and 'decode' beside the model, unless they exist.")
  boolean saveVariants;

  @Mixin ModelSource source = new ModelSource();
  @Mixin SettingsOptions settings = new SettingsOptions();
  @Spec @Nullable CommandSpec spec;

  @Override
  public Integer call() throws IOException {
    Settings given = settings.resolve(name);
    Decoder decoder =
        Decoder.of(source.open(name), given)
            .orElseThrow(
                () ->
                    new CommandFailure(
                        name
                            + " is not a decoder: it needs an input of tokens, and a cache of open length whose inputs pair up with outputs. Name the pairs with carriedState."));
    if (saveVariants) {
      requireFreeVariants();
    }
    Sizing.Request usual = Sizer.usualRequest(decoder, given);
    long length =
        context != null ? context : Math.max(usual.context(), prompt != null ? prompt : 0);
    PrintWriter out = requireNonNull(spec).commandLine().getOut();
    Sizing sizing =
        Sizer.size(
            decoder,
            given,
            new Sizing.Request(
                batch != null ? batch : usual.batch(),
                length,
                prompt != null ? prompt : Math.min(length, usual.prompt())),
            json ? _ -> {} : answers -> printAnswers(answers, out));
    if (json) {
      out.println(json(sizing));
    } else {
      printCurve(sizing, out);
      printSettings(sizing.chosen().settings(), given, out);
    }
    if (saveVariants) {
      for (Map.Entry<String, Settings> variant : sizing.variants().entrySet()) {
        SettingsFiles.write(
            SettingsFiles.variant(Path.of(name), variant.getKey()), variant.getValue());
      }
    }
    return 0;
  }

  private void requireFreeVariants() {
    if (name.startsWith(Examples.PREFIX)) {
      throw new SettingsException("--save-variants needs a model in a file");
    }
    for (String variant : List.of(Sizing.PREFILL, Sizing.DECODE)) {
      if (Files.exists(SettingsFiles.variant(Path.of(name), variant))) {
        throw new SettingsException(
            SettingsFiles.variant(Path.of(name), variant) + " exists; remove it to write it anew");
      }
    }
  }

  private void printAnswers(Sizing sizing, PrintWriter out) {
    out.println(
        PlainText.of(name)
            + ": batch "
            + sizing.request().batch()
            + ", context of "
            + Units.counted(sizing.request().context(), "token")
            + " (estimated)");
    int width = sizing.facts().keySet().stream().mapToInt(String::length).max().orElse(1);
    sizing
        .facts()
        .forEach(
            (heading, answer) ->
                out.println(
                    "  "
                        + heading
                        + " ".repeat(width - heading.length() + 2)
                        + answer
                            .lines()
                            .map(PlainText::of)
                            .collect(Collectors.joining("\n" + " ".repeat(width + 4)))));
    out.flush();
  }

  /** Only what the sizing has added or changed. */
  private static void printSettings(Settings chosen, Settings given, PrintWriter out) {
    out.printf("%nFor the same step, give 'profile' these settings:%n");
    new TreeMap<>(chosen.entries())
        .forEach(
            (key, value) -> {
              if (!value.equals(given.entries().get(key))) {
                out.println("  " + PlainText.of(key + "=" + value));
              }
            });
  }

  private static void printCurve(Sizing sizing, PrintWriter out) {
    out.printf(
        "%nTokens a second on %s%n  %6s  %9s  %10s  %s%n",
        sizing.chosen().arrangement(), "Batch", "Context", "Cache", "Speed");
    sizing
        .curve()
        .forEach(
            point ->
                out.printf(
                    "  %6s  %9s  %10s  %s%n",
                    point.batch(),
                    Units.exact(point.context()),
                    Units.bytes(point.cacheBytes()),
                    point.speed()));
  }

  private ObjectNode json(Sizing sizing) {
    ObjectNode root =
        JsonNodeFactory.instance
            .objectNode()
            .put("model", name)
            .put("source", "estimated")
            .put("prompt", sizing.request().prompt());
    root.set("chosen", json(sizing.chosen()));
    ObjectNode chosenSettings = root.putObject("settings");
    new TreeMap<>(sizing.chosen().settings().entries()).forEach(chosenSettings::put);
    root.set("fewest", sizing.fewest().map(DecoderCommand::json).orElse(null));
    root.set("withoutOutlining", sizing.withoutOutlining().map(DecoderCommand::json).orElse(null));
    root.set("fourBit", sizing.fourBit().map(DecoderCommand::json).orElse(null));
    root.set(
        "firstToken",
        sizing
            .firstToken()
            .map(
                first ->
                    root.objectNode().put("seconds", first.seconds()).put("pieces", first.pieces()))
            .orElse(null));
    root.put("longestContext", sizing.longestContext())
        .put("limitedByModel", sizing.limitedByModel());
    sizing.chosen().warnings().forEach(root.putArray("warnings")::add);
    root.putArray("alternatives")
        .addAll(sizing.alternatives().stream().map(DecoderCommand::json).toList());
    root.putArray("curve").addAll(sizing.curve().stream().map(DecoderCommand::json).toList());
    return root;
  }

  private static ObjectNode json(Sizing.Point point) {
    ObjectNode node =
        JsonNodeFactory.instance
            .objectNode()
            .put("batch", point.batch())
            .put("context", point.context())
            .put("ipus", point.ipus())
            .put("tensorParallel", point.tensorParallel())
            .put("fits", point.fits())
            .put("tokensPerSecond", point.tokensPerSecond());
    node.putObject("bytes")
        .put("weights", point.weightBytes())
        .put("cache", point.cacheBytes())
        .put("rest", point.otherBytes())
        .put("capacity", point.capacityBytes());
    return node;
  }
}
