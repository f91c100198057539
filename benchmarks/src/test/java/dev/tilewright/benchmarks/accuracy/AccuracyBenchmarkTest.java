package dev.tilewright.benchmarks.accuracy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tilewright.onnx.build.ModelBuilder;
import dev.tilewright.onnx.tensor.ElementType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** The rows are from PopLibs' tests/benchmark_results.csv (MIT, © Graphcore Limited). */
class AccuracyBenchmarkTest {
  private static final String MATMULS =
      """
      name,target,passes,m,k,n,dtype,cycles,total_memory_bytes
      gemm_200x64x30000,ipu1,fwd+scaled_add,200,64,30000,half,25060,68983980
      gemm_1000x256x10000,ipu2,fwd+scaled_add,1000,256,10000,half,93032,302783576
      gemm_600x512x30000,ipu2,fwd+scaled_add,600,512,30000,half,315397,520107572
      """;

  @TempDir Path folder;

  private int run() {
    return new CommandLine(new AccuracyBenchmark())
        .execute(folder.toString(), "--docs", folder.toString());
  }

  @Test
  void eachKindHasARowOfItsOwn() throws IOException {
    Files.writeString(folder.resolve("matmul.csv"), MATMULS);
    Files.writeString(
        folder.resolve("conv.csv"),
        """
        name,target,passes,batch,in_h,in_w,kernel_h,kernel_w,stride_h,stride_w,pad_top,pad_left,\
        pad_bottom,pad_right,out_h,out_w,groups,in_channels_per_group,out_channels_per_group,dtype,\
        cycles,total_memory_bytes
        resnet50,ipu2,fwd+bwd+wu,4,56,56,3,3,1,1,1,1,1,1,56,56,1,64,64,half,84246,73891311
        inception,ipu1,fwd+bwd+wu,4,35,35,3,3,2,2,0,0,0,0,17,17,1,96,96,half,40976,42087979
        """);
    Files.writeString(
        folder.resolve("other_ops.csv"),
        """
        name,target,op,passes,dtype,params,cycles
        reduce,ipu2,reduce,fwd,half,shape=16x4x16x32x8;axes=1 3;operation=MAX,1466
        embedding,ipu2,embedding,gather+scatter_add,half,rows=100000;width=200;indices=1440,155289
        lstm,ipu2,lstm,fwd+bwd+wu,float,batch=8;steps=25;input=1024;hidden=1024,1528887
        """);

    assertThat(run()).isZero();
    assertThat(folder.resolve("accuracy.md"))
        .content()
        .contains("| Matmul | 3 |", "| Embedding | 1 |")
        .doesNotContain("{{");
    assertThat(Files.readAllLines(folder.resolve("accuracy.svg")))
        .filteredOn(line -> line.contains("r='3'"))
        .hasSize(8);
  }

  @Test
  void aSystemWithAWrongVerdictIsNamed() throws IOException {
    Files.writeString(folder.resolve("matmul.csv"), MATMULS);
    ModelBuilder b = new ModelBuilder(11);
    b.output(b.op("Relu", b.input("x", ElementType.FLOAT32, 4, 8)));
    Files.write(folder.resolve("m.onnx"), b.build().toProto().toByteArray());
    Files.writeString(folder.resolve("tiny.toml"), "batchesPerStep = 2");
    Files.writeString(
        folder.resolve("cases.csv"),
        """
      case,family,model,task,outcome,samples_per_s,samples_per_run
      tiny,made-up,m.onnx,inference,out of memory,1000,8
      """);

    new CommandLine(new AccuracyBenchmark())
        .execute(folder.toString(), "--docs", folder.toString(), "--systems", folder.toString());

    assertThat(folder.resolve("accuracy.md"))
        .content()
        .contains(
            "0 of 1 verdicts", "`tiny` (out of memory) is estimated at 1%", "| made-up | 1 |");
    assertThat(folder.resolve("accuracy-systems.svg")).content().containsOnlyOnce("r='3'");
  }
}
