import org.jspecify.annotations.NullMarked;

/** The rung that runs each sandbox as a pod of a Kubernetes cluster. */
@NullMarked
module aegis.rung.kubernetes {
  requires static org.jspecify;
  requires aegis.init;

  provides aegis.spi.Rung with
      aegis.rung.kubernetes.KubernetesRung;
}
