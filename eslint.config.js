import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const forbidImports = (files, regex, message) => ({
  files,
  rules: { 'no-restricted-imports': ['error', { patterns: [{ regex, message }] }] },
});

export default defineConfig(
  { ignores: ['dist', '**/cdk.out', '.cache', '.stormless', '**/target', 'test/**/fixtures'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_' }] },
  },
  {
    files: ['{shared,functions,infra,examples,tools}/**/*.ts'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      // They mark the parts that a bundle may do without: see infra/bundle/engine-parts.ts.
      'no-unused-labels': 'off',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
    },
  },
  forbidImports(
    ['shared/**'],
    '/(functions|infra)/|^(@aws-sdk|aws-cdk|constructs|esbuild|stormless)|^node:(?!zlib$|crypto$|buffer$|util$)',
    'shared/ is pure: no AWS, no I/O, nothing from functions/ or infra/.',
  ),
  forbidImports(
    ['functions/**'],
    '/infra/|^(aws-cdk|constructs|esbuild|stormless)',
    'functions/ runs inside Lambda and imports only shared/.',
  ),
);
