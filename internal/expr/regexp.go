package expr

type regexpKey struct{ pattern, flags string }
