import type { ReactNode } from 'react';

interface FileButtonProps {
  /** Picks all the files of one folder. */
  isFolder?: boolean;
  accept?: string;
  onPick(files: File[]): void;
  children: ReactNode;
}

export function FileButton({ isFolder, accept, onPick, children }: FileButtonProps): ReactNode {
  return (
    <label className="button">
      {children}
      <input
        type="file"
        multiple
        accept={accept}
        {...(isFolder && { webkitdirectory: '' })}
        onChange={({ target }) => {
          const files = [...target.files!];
          // Or picking the same file again would not count as a change.
          target.value = '';
          if (files.length) onPick(files);
        }}
      />
    </label>
  );
}
