package dev.tilewright.app.window.decoder;

import dev.tilewright.app.window.command.Command;
import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.shell.StateBanner;
import dev.tilewright.app.window.shell.Workbench;
import dev.tilewright.compiler.state.StatePairs;
import dev.tilewright.device.settings.InputOptions;
import dev.tilewright.device.settings.Settings;

/** The commands for models that carry state from step to step. */
public final class DecoderActions {
  private DecoderActions() {}

  public static void install(Workbench workbench) {
    Command size =
        workbench.command(
            StateBanner.SIZE,
            editor -> editor.showBelow(DecoderTab.class, () -> new DecoderTab(workbench, editor)));
    Command carry =
        workbench.command(
            StateBanner.CARRY,
            editor -> {
              Document document = editor.document();
              Settings carried = StatePairs.withProposed(document.model(), document.settings());
              if (carried.equals(document.settings())) {
                workbench
                    .sheets()
                    .inform(
                        carried.all(InputOptions.CARRIED_STATE).isEmpty()
                            ? "No input and output pair up by name. Set carriedState in the settings."
                            : "The state is on the device already.");
              } else {
                document.changeSettings(StateBanner.CARRY, carried);
              }
            });
    workbench.commands().add("Profile", size, carry);
  }
}
