package dev.tilewright.app.window.shell;

import static java.util.stream.Collectors.toSet;

import dev.tilewright.app.window.document.Document;
import dev.tilewright.app.window.document.Profiling;
import dev.tilewright.device.profile.Profile;
import dev.tilewright.editor.diagram.Part;
import dev.tilewright.editor.paint.Overlay;
import dev.tilewright.editor.paint.Palette;
import dev.tilewright.editor.view.GraphEdits;
import dev.tilewright.editor.view.GraphView;
import dev.tilewright.editor.view.GraphViewModel;
import dev.tilewright.editor.view.OperatorList;
import dev.tilewright.editor.view.Outline;
import dev.tilewright.editor.view.WeightList;
import dev.tilewright.editor.view.WireDrops;
import dev.tilewright.editor.view.inspector.Inspector;
import dev.tilewright.onnx.edit.Edit;
import dev.tilewright.onnx.edit.Outcome;
import dev.tilewright.onnx.model.Model;
import dev.tilewright.onnx.model.Node;
import dev.tilewright.onnx.model.NodeId;
import dev.tilewright.profiler.view.ProfilerPane;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javafx.beans.property.ObjectProperty;
import javafx.beans.property.SimpleObjectProperty;
import javafx.scene.control.SplitPane;
import javafx.scene.control.Tab;
import javafx.scene.control.TabPane;
import javafx.scene.control.Tooltip;
import javafx.scene.layout.BorderPane;
import javafx.scene.layout.Region;
import javafx.scene.layout.StackPane;
import javafx.scene.layout.VBox;
import javafx.util.Subscription;

/** One open document with its panes, which share one selection. */
public final class Editor {
  private static final String WHEN_EMPTY =
      "This model is empty.\nAdd an input from the Model menu, then drag operators here from the Operators list.";

  /** More nodes than this are not marked in the charts, where they would mark everything. */
  private static final int MOST_MARKED = 5000;

  /** The pixels that a tab needs for a row of controls above a chart. */
  private static final double TOOL_HEIGHT = 290;

  private final Workbench workbench;
  private final Document document;
  private final GraphViewModel graph = new GraphViewModel();
  private final GraphView view;
  private final GraphEdits edits;
  private final WeightSheets weights;
  private final Inspector inspector;
  private final StackPane inspectorPane;
  private final ProfilerPane profiler = new ProfilerPane();
  private final TabPane navigator = new TabPane();
  private final CompiledPane compiled;
  private final ProblemsTab problems;
  private final DiskWatch diskWatch;
  private final SizesBanner sizes;
  private final Tab tab = new Tab();
  private final ObjectProperty<Colouring> colouring =
      new SimpleObjectProperty<>(Colouring.OPERATOR);
  private final Subscription theme;
  private final List<Runnable> closeListeners = new ArrayList<>();
  private boolean sharingSelection;
  private boolean hasReading;
  private Optional<Overlay> marking = Optional.empty();

  Editor(Workbench workbench, Document document) {
    this.workbench = workbench;
    this.document = document;
    view = new GraphView(graph, "Main graph", WHEN_EMPTY);
    edits = new GraphEdits(graph, document);
    weights = new WeightSheets(workbench, edits);
    inspector = new Inspector(graph, Optional.of(new Inspector.Editable(edits, weights)));
    inspectorPane = new StackPane(inspector);
    problems = new ProblemsTab(document.problems(), this::reveal);
    diskWatch = new DiskWatch(document, workbench.tasks(), () -> workbench.files().reload(this));
    var graphs = new SplitPane(view);
    compiled = new CompiledPane(graphs, document.profiling(), graph, inspectorPane);
    var content = new BorderPane(graphs);
    sizes = new SizesBanner(document, workbench::attempt);
    content.setTop(
        new VBox(
            diskWatch,
            sizes,
            new StateBanner(document, title -> workbench.commands().named(title).run())));
    tab.setContent(content);
    profiler.getTabs().add(problems);
    profiler.setTabClosingPolicy(TabPane.TabClosingPolicy.UNAVAILABLE);
    fillNavigator();
    view.setRewiring(new WireDrops(edits, view, workbench::attempt));
    shareSelection();
    follow();
    theme = workbench.dark().subscribe(this::applyTheme);
  }

  public Document document() {
    return document;
  }

  /** The graph's selection, folding and picture. */
  public GraphViewModel graph() {
    return graph;
  }

  public GraphView view() {
    return view;
  }

  /** The edits that act on the selection. */
  public GraphEdits edits() {
    return edits;
  }

  /** The tabs at the bottom of the window. Add a tab here for anything about this document. */
  public ProfilerPane profiler() {
    return profiler;
  }

  /** The tabs at the left of the window. */
  public TabPane navigator() {
    return navigator;
  }

  public WeightSheets weights() {
    return weights;
  }

  /** Makes and applies an edit that may take long, unless the model is edited meanwhile. */
  @SuppressWarnings("ReferenceEquality") // Snapshots are immutable, so identity tells what changed.
  public void applyInBackground(String title, Callable<Edit> make) {
    record Applied(Edit edit, Outcome result, boolean changed) {}
    Model before = document.model();
    workbench
        .tasks()
        .run(
            title,
            () -> {
              Edit edit = make.call();
              Outcome result = edit.perform(before);
              return new Applied(edit, result, !result.model().equals(before));
            },
            applied -> {
              if (document.model() != before) {
                workbench
                    .sheets()
                    .warn(title + " was given up, as the model was edited meanwhile.");
              } else if (applied.changed()) {
                document.accept(applied.edit(), applied.result().model());
                applied.result().notes().forEach(workbench.sheets()::inform);
              } else {
                workbench.sheets().inform(title + " found nothing to change.");
              }
            });
  }

  /**
   * Colours the graph in a feature's own way, until it gives none or the user chooses a colouring.
   */
  public void mark(Optional<Overlay> overlay) {
    marking = overlay;
    showProfile();
  }

  public CompiledPane compiled() {
    return compiled;
  }

  public ObjectProperty<Colouring> colouring() {
    return colouring;
  }

  public boolean hasNodesSelected() {
    return graph.selection().get().stream()
        .anyMatch(part -> part instanceof Part.Op || part instanceof Part.Group);
  }

  /** Whether the picture and the profile have caught up with the document. */
  public boolean isSettled() {
    return !document.inferring().get()
        && graph.isSettled()
        && !document.profiling().busy().get()
        && profiler.isSettled()
        && !compiled.isBusy();
  }

  /** Brings one of the bottom tabs to the front, adding it if it is new. */
  public void showBelow(Tab bottomTab) {
    if (!profiler.getTabs().contains(bottomTab)) {
      profiler.getTabs().add(bottomTab);
    }
    workbench.profilerDock().setShown(true);
    profiler.getSelectionModel().select(bottomTab);
  }

  /**
   * Brings the bottom tab of a class to the front. It is made on first use, so that opening a model
   * does not pay for it.
   */
  public <T extends Tab> T showBelow(Class<T> kind, Supplier<T> make) {
    T found = findBelow(kind).orElseGet(make);
    showBelow(found);
    workbench.profilerDock().makeRoom(TOOL_HEIGHT);
    return found;
  }

  /** Adds a page of text to the tabs at the left, which then reach to the bottom of the window. */
  public void showReading(Tab page) {
    hasReading = true;
    navigator.getTabs().addFirst(page);
    navigator.getSelectionModel().select(page);
    workbench.navigatorDock().setShown(true);

    workbench.showCurrent();
  }

  public boolean hasReading() {
    return hasReading;
  }

  /** The bottom tab of a class, if it has been made. */
  public <T extends Tab> Optional<T> findBelow(Class<T> kind) {
    return profiler.getTabs().stream().filter(kind::isInstance).map(kind::cast).findFirst();
  }

  /** Selects nodes and scrolls to the first. */
  public void reveal(List<NodeId> nodes) {
    if (nodes.size() == 1) {
      graph.reveal(new Part.Op(nodes.getFirst()));
    } else if (!nodes.isEmpty()) {
      graph.selection().set(nodes.stream().<Part>map(Part.Op::new).collect(toSet()));
      graph.scrollTo(new Part.Op(nodes.getFirst()));
    }
  }

  Tab tab() {
    return tab;
  }

  Region inspector() {
    return inspectorPane;
  }

  /** Asks in place for the sizes that the inputs leave open. */
  public void askForSizes() {
    sizes.ask();
  }

  void showProblems() {
    showBelow(problems);
  }

  /** Calls back when the document is closed, so that a feature can stop its background work. */
  public void onClose(Runnable listener) {
    closeListeners.add(listener);
  }

  void close() {
    closeListeners.forEach(Runnable::run);
    theme.unsubscribe();
    diskWatch.close();
    compiled.close();
    inspector.close();
    graph.close();
    document.close();
  }

  private void fillNavigator() {
    navigator.setTabClosingPolicy(TabPane.TabClosingPolicy.UNAVAILABLE);
    navigator.getStyleClass().add("side-tabs");
    addPage("Outline", () -> new Outline(graph));
    addPage("Operators", () -> new OperatorList(view, edits, workbench::attempt));
    addPage("Weights", () -> new WeightList(graph));
    navigator.getSelectionModel().select(document.model().graph().nodes().isEmpty() ? 1 : 0);
  }

  /** A page is made when it is first shown, so that one nobody looks at costs an edit nothing. */
  private void addPage(String title, Supplier<Region> content) {
    var page = new Tab(title);
    page.setId(title.toLowerCase(Locale.ROOT) + "-tab");
    page.setOnSelectionChanged(
        _ -> {
          if (page.getContent() == null) {
            page.setContent(content.get());
          }
        });
    navigator.getTabs().add(page);
  }

  private void shareSelection() {
    graph
        .selection()
        .addListener(
            (_, _, _) -> {
              if (!sharingSelection) {
                sharingSelection = true;
                List<Node> nodes = graph.selectedNodes();
                profiler
                    .selectionProperty()
                    .set(
                        nodes.size() > MOST_MARKED
                            ? Set.of()
                            : nodes.stream().map(Node::id).collect(toSet()));
                sharingSelection = false;
              }
              workbench.refresh();
            });
    profiler
        .selectionProperty()
        .addListener(
            (_, _, ids) -> {
              if (!sharingSelection) {
                sharingSelection = true;
                graph.selection().set(ids.stream().<Part>map(Part.Op::new).collect(toSet()));
                sharingSelection = false;
              }
            });
    profiler.setOnReveal(id -> graph.reveal(new Part.Op(id)));
  }

  private void follow() {
    Profiling profiling = document.profiling();
    document.subject().subscribe(subject -> Optional.ofNullable(subject).ifPresent(graph::show));
    graph.problems().bind(document.problems());
    graph.afterDrawing(
        () -> {
          if (!isBeingDrawn()) {
            profiling.resume();
            if (profiler.staleProperty().get() != profiling.isStale()) {
              showProfile();
            }
          }
        });
    profiling
        .outcome()
        .subscribe(
            outcome -> {
              profiler.profileProperty().set(outcome.profile());
              graph.halved().set(HalvedTensors.of(document.settings(), outcome.compilation()));
              showProfile();
            });
    // Dimming repaints every chart, which must not hold up the picture of an edit.
    profiling
        .stale()
        .addListener(
            (_, _, stale) -> {
              if (!stale || !isBeingDrawn()) {
                showProfile();
              }
            });
    colouring.addListener((_, _, _) -> mark(Optional.empty()));
    Stream.of(profiling.busy(), document.problems(), graph.shownProperty())
        .forEach(value -> value.addListener((_, _, _) -> workbench.refresh()));
    document.onChange(this::showName);
    showName();
  }

  private boolean isBeingDrawn() {
    return document.inferring().get() || graph.busy().get();
  }

  private void showName() {
    tab.setText(document.origin().title() + (document.modified().get() ? " •" : ""));
    tab.setTooltip(document.origin().file().map(file -> new Tooltip(file.toString())).orElse(null));
    workbench.refresh();
  }

  private void showProfile() {
    Profile profile = document.profiling().outcome().get().profile();
    boolean stale = document.profiling().isStale();
    profiler.staleProperty().set(stale);
    graph
        .overlay()
        .set(
            marking.orElseGet(
                () -> colouring.get().overlay(profile, stale, workbench.dark().get())));
    inspector.showCosts(
        Optional.ofNullable(profile)
            .map(known -> new ProfileCosts(known, document.settings(), stale)));
    workbench.refresh();
  }

  private void applyTheme(boolean dark) {
    graph.palette().set(dark ? Palette.DARK : Palette.LIGHT);
    profiler.darkProperty().set(dark);
    showProfile();
  }
}
