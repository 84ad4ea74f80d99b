import type { Detector } from './toolchain.js';

export const detectCargo: Detector = (checkout) => {
  if (!checkout.has('Cargo.toml')) return null;
  const locked = checkout.has('Cargo.lock') ? ' --locked' : '';
  return {
    name: 'cargo',
    setup: `cargo fetch${locked}`,
    inputs: [...checkout.named('Cargo.toml'), 'Cargo.lock', '.cargo/config.toml'],
    checks: { test: `cargo test --workspace${locked}` },
  };
};

export const detectGo: Detector = (checkout) => {
  if (!checkout.has('go.mod')) return null;
  return {
    name: 'go',
    setup: 'go mod download',
    inputs: checkout.matching(/(^|\/)go\.(mod|sum|work|work\.sum)$/),
    checks: { vet: 'go vet ./...', test: 'go test ./...' },
  };
};
