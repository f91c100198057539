package dev.tilewright.compiler.ir;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.onnx.tensor.ElementType;
import dev.tilewright.onnx.tensor.TensorInfo;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class TableTest {
  private static List<Tensor> tensors(int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> Tensor.activation("t" + i, TensorInfo.of(ElementType.FLOAT32)))
        .toList();
  }

  /** The keys come from two threads, whose numbers are far apart. */
  @Property(tries = 20, seed = "5")
  void tablesAgreeWithMaps(@ForAll long seed) {
    List<Tensor> keys = new ArrayList<>(tensors(3_000));
    keys.addAll(CompletableFuture.supplyAsync(() -> tensors(3_000)).join());
    SplittableRandom random = new SplittableRandom(seed);
    Map<Tensor, Integer> expected = new HashMap<>();
    Table<Tensor, Integer> table = new Table<>();
    Tally<Tensor> tally = new Tally<>(-7);
    Marks<Tensor> marks = new Marks<>();
    for (int step = 0; step < 2_000; step++) {
      Tensor key = keys.get(random.nextInt(keys.size()));
      int value = random.nextInt();
      assertThat(marks.add(key)).isEqualTo(expected.put(key, value) == null);
      table.put(key, value);
      tally.put(key, value);
    }

    assertThat(keys.stream().map(table::get).toList())
        .isEqualTo(keys.stream().map(expected::get).toList());
    assertThat(keys.stream().map(tally::get).toList())
        .isEqualTo(keys.stream().map(key -> expected.getOrDefault(key, -7)).toList());
    assertThat(keys.stream().filter(marks::contains).collect(Collectors.toSet()))
        .isEqualTo(expected.keySet());
  }
}
