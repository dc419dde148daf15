// What the browser bundles of these packages define.
declare const dagre: typeof import('@dagrejs/dagre');
declare const mermaid: typeof import('mermaid').default;
