package dev.tilewright.resources;

import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.NdArray;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * A small generated data set for classes, which suits {@code example:cnn}: 32 × 32 colour pictures
 * of five shapes, each in a warm or a cool colour, at varying places and sizes and with noise.
 */
public final class ShapesDataSet {
  /** What stands for it wherever a file of inputs is named. */
  public static final String NAME = Examples.PREFIX + "shapes";

  private static final int CLASSES = 10;
  private static final int SAMPLES = 1280;
  private static final int SIDE = 32;
  private static final int COLOURS = 3;
  private static final double NOISE = 0.1;

  private ShapesDataSet() {}

  /** The arrays {@code image} and {@code label}, the same each time. */
  public static Map<String, NdArray> arrays() {
    NdArray images =
        NdArray.zeros(TensorInfo.of(ElementType.FLOAT32, SAMPLES, COLOURS, SIDE, SIDE));
    NdArray labels = NdArray.zeros(TensorInfo.of(ElementType.INT32, SAMPLES));
    SplittableRandom random = new SplittableRandom(1);
    long next = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
      int label = sample % CLASSES;
      labels.setLong(sample, label);
      double centreX = SIDE / 2.0 + random.nextDouble(-3, 3);
      double centreY = SIDE / 2.0 + random.nextDouble(-3, 3);
      double radius = random.nextDouble(8, 12);
      for (int colour = 0; colour < COLOURS; colour++) {
        double ink =
            colour == (label % 2 == 0 ? 0 : 2)
                ? random.nextDouble(0.7, 1)
                : random.nextDouble(0.1, 0.5);
        for (int y = 0; y < SIDE; y++) {
          for (int x = 0; x < SIDE; x++) {
            boolean inside = covers(label / 2, (x - centreX) / radius, (y - centreY) / radius);
            images.setDouble(next++, (inside ? ink : 0) + random.nextDouble(-NOISE, NOISE));
          }
        }
      }
    }
    Map<String, NdArray> arrays = new LinkedHashMap<>();
    arrays.put("image", images);
    arrays.put("label", labels);
    return arrays;
  }

  /** A disc, a ring, an upright cross, a diagonal cross or a triangle, each of radius 1. */
  private static boolean covers(int shape, double x, double y) {
    double squared = x * x + y * y;
    return switch (shape) {
      case 0 -> squared < 1;
      case 1 -> squared < 1 && squared > 0.42;
      case 2 -> squared < 1 && Math.min(Math.abs(x), Math.abs(y)) < 0.2;
      case 3 -> squared < 1 && Math.abs(Math.abs(x) - Math.abs(y)) < 0.28;
      default -> y < 0.7 && Math.abs(x) < (y + 1) / 2;
    };
  }
}
